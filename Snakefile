import os
import sys

from snakemake.exceptions import WorkflowError

from intuphys.errors import InputError
from intuphys.workflow.config.schema import validate_config
from intuphys.workflow.upstream import with_upstream


configfile: f"{workflow.basedir}/config/config.yaml"


# A user's own models are imported from the folder in which the jobs run.
sys.path.insert(0, os.getcwd())
try:
    settings = validate_config(config)
except InputError as error:
    raise WorkflowError(str(error)) from None


include: "workflow/rules/common.smk"
include: "workflow/rules/sources.smk"
include: "workflow/rules/scenes.smk"
include: "workflow/rules/networks.smk"
include: "workflow/rules/derender.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/tower_analysis.smk"
include: "workflow/rules/pucks.smk"
include: "workflow/rules/puck_inference.smk"
include: "workflow/rules/report.smk"


# An input written as `rules.NAME.output` would run NAME in spite of --allowed-rules, so a redraw would sample.
for defined in workflow.rules:
    defined.dependencies.clear()


rule all:
    """Make the report, and every file that it rests on."""
    default_target: True
    input:
        lambda wildcards: with_upstream(REPORTED, workflow.rules),
