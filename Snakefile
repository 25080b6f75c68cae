import os
import sys

from snakemake.exceptions import WorkflowError

from intuphys.errors import InputError, IntuphysError
from intuphys.workflow.config.schema import require_utf8, validate_config

BASE_CONFIG = f"{workflow.basedir}/config/config.yaml"
try:
    require_utf8(BASE_CONFIG)
except InputError as error:
    raise WorkflowError(str(error)) from None


configfile: BASE_CONFIG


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
include: "workflow/rules/shapestacks.smk"
include: "workflow/rules/tower_analysis.smk"
include: "workflow/rules/pucks.smk"
include: "workflow/rules/puck_inference.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/pulled.smk"


rule all:
    """Make the report."""
    default_target: True
    input:
        REPORTED,
        SCORED,
