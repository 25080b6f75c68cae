"""How often the synthetic labels agree with statics and with a plain PyBullet run."""

from pathlib import Path

import pandas as pd

from intuphys.storage import read_table, write_csv

BAND = 0.02  # block widths
NEAR = 0.05


def tabulate(checks: Path, out: Path) -> None:
    towers = read_table(checks, "label_checks")
    distance = towers["margin"].abs()
    groups = {
        f"beyond {BAND} of tipping": towers[distance > BAND],
        f"within {BAND}": towers[distance <= BAND],
        f"within {NEAR}": towers[distance <= NEAR],
    }
    rows = [
        {
            "towers": name,
            "n": len(group),
            "share": len(group) / len(towers),
            "agree_statics": (group["fell"] == (group["margin"] < 0)).mean(),
            "agree_plain": (group["fell"] == group["plain_fell"]).mean(),
        }
        for name, group in groups.items()
    ]
    write_csv(pd.DataFrame(rows), out)
