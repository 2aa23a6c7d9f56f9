"""`train` on public tables with text, gaps or correlated columns, against a scikit-learn pipeline.

docs/estimators.md says where the tables come from. `benchmarks.accuracy` prints the result.
"""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from shuffled_sgd.tools.cli.train import train

FOLDS = 5


@dataclass(frozen=True)
class Table:
    name: str
    target: str
    has_classes: bool
    without: tuple[str, ...] = ()  # columns that neither side gets, such as other outcomes


TABLES = [
    Table("ad_data", "Class", has_classes=True),
    Table("attrition", "Attrition", has_classes=True),
    Table("cells", "class", has_classes=True, without=("case",)),
    Table("credit_data", "Status", has_classes=True),
    Table("hpc_data", "class", has_classes=True),
    Table("leaf_id_flavia", "species", has_classes=True),
    Table("lending_club", "Class", has_classes=True),
    Table("mlc_churn", "churn", has_classes=True),
    Table("pd_speech", "class", has_classes=True),
    Table("penguins", "species", has_classes=True),
    Table("scat", "Species", has_classes=True),
    Table("wa_churn", "churn", has_classes=True),
    Table("ames", "Sale_Price", has_classes=False),
    Table("biomass", "HHV", has_classes=False, without=("dataset",)),
    Table("car_prices", "Price", has_classes=False),
    Table("chem_proc_yield", "yield", has_classes=False),
    Table("Chicago", "ridership", has_classes=False, without=("date",)),
    Table("concrete", "compressive_strength", has_classes=False),
    Table("meats", "fat", has_classes=False, without=("water", "protein")),
    Table("permeability_qsar", "permeability", has_classes=False),
    Table("Sacramento", "price", has_classes=False),
    Table("stackoverflow", "Salary", has_classes=False),
]


def compare_on_tables(folder: Path) -> pd.DataFrame:
    """The accuracy or R² of both sides, averaged over the folds, for each table in the folder."""
    rows = {}
    for table in TABLES:
        path = folder / f"{table.name}.csv"
        if not path.exists():
            print(f"{path} is absent, so its row is left out", file=sys.stderr)
            continue
        frame = pd.read_csv(path).drop(columns=list(table.without))
        splitter = StratifiedKFold if table.has_classes else KFold
        folds = splitter(FOLDS, shuffle=True, random_state=0).split(frame, frame[table.target])
        results = pd.DataFrame(
            _one_fold(table, frame.iloc[training], frame.iloc[test]) for training, test in folds
        )
        rows[table.name] = {"rows": len(frame), **results.mean().to_dict()}
        print(table.name, rows[table.name], file=sys.stderr)
    return pd.DataFrame.from_dict(rows, orient="index")


def _one_fold(table: Table, training: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    with TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        folder = Path(name)
        training.to_csv(folder / "training.csv", index=False)
        test.to_csv(folder / "test.csv", index=False)
        arguments = [
            str(folder / "training.csv"),
            f"--test={folder / 'test.csv'}",
            f"--target={table.target}",
            f"--output={folder}",
        ]
        with redirect_stderr(io.StringIO()) as warnings:
            train.main(arguments, standalone_mode=False)
        record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    scores = record["held_out"]
    assert scores["rows"] == len(test), "both sides must be scored on the same rows"
    return {
        "score: ours": scores["accuracy" if table.has_classes else "r2"],
        "score: peer": _peers_score(table, training, test),
        "warnings: ours": warnings.getvalue().count("Warning"),
    }


def _peers_score(table: Table, training: pd.DataFrame, test: pd.DataFrame) -> float:
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    model = LogisticRegression(max_iter=1000) if table.has_classes else Ridge()
    pipeline = make_pipeline(columns, model)
    pipeline.fit(training.drop(columns=table.target), training[table.target])
    return pipeline.score(test.drop(columns=table.target), test[table.target])
