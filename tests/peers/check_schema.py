"""Holds the tasks that we ship against `radiant schema`: check_schema.py RADIANT FOLDER."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema

radiant, folder = sys.argv[1], Path(sys.argv[2])
schema = json.loads(subprocess.check_output([radiant, "schema"]))
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)

kinds = ["points", "airborne", "orbit", "interferometry", "subsidence"]
kinds += ["moving-targets", "isar", "polarimetry", "motion-errors", "bistatic", "town", "ship"]
for kind in kinds:
    subprocess.check_output([radiant, "init", kind, folder / kind])
tasks = [path for path in folder.glob("*/*.json") if path.name != "task.schema.json"]
for path in [Path("task.json"), *tasks]:
    task = json.loads(path.read_text())
    validator.validate(task)
    assert not validator.is_valid(task | {"amplitud": "field"})
    assert not validator.is_valid(task | {"radar": task["radar"] | {"freq_count": 0}})
    print(f"{path} fits the schema")
