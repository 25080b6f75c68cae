# The published run, whose tables are in git and whose predictions `dvc pull` brings.

from intuphys.workflow import pulled
from intuphys.workflow.job import LISTING_VARIABLE

# The tables in git must not pass for the results of a run that never happened, so `all` asks for these too.
SCORED = []
KEPT = []
is_planning = not (LISTING_VARIABLE in os.environ or workflow.remote_exec)
if settings.preset == pulled.PUBLISHED_PRESET and pulled.RECIPES.is_file() and is_planning:
    try:
        whole = pulled.graph_of(workflow.main_snakefile, config)
    except IntuphysError as error:
        raise WorkflowError(str(error)) from None
    _, SCORED = whole.redrawing()
    KEPT = pulled.still_valid(whole)

if KEPT:

    rule keep_pulled:
        """Stand in for the job behind a pulled file, while its settings and code are unchanged."""
        input:
            # A missing input passes the file on to its real rule.
            lambda wildcards: ["(asked to make anew)"] if workflow.dag_settings.forceall else [],
        output:
            update(one_of("path", KEPT)),
        localrule: True
        shell:
            "true"

    for maker in {whole.makers[path].rule for path in KEPT}:
        workflow.ruleorder("keep_pulled", maker)
