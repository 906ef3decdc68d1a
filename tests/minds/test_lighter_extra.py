"""With the extra `chat` alone there is LiteLLM, and neither Chroma nor ONNX."""

import json
import subprocess
import sys

import pytest

PROGRAM = """
import json, sys

sys.modules.update(chromadb=None, onnxruntime=None)  # so that importing either fails
import econevents as ee

results = []
for params in json.loads(sys.argv[2]):
    town = ee.Simulation(
        "town", map="generated", residents=5, llm_agents=1, model="gpt-4o-mini",
        do="news('The ferry has stopped')@9h", llm=ee.LLM(api_base=sys.argv[1]), **params,
    )
    try:
        town.run("11h")
        results.append({name: len(town.table(name)) for name in ("decisions", "memories")})
    except ee.InputError as error:
        results.append(str(error))
print(json.dumps(results))
"""


@pytest.mark.slow
def test_agents_think_without_chroma_and_onnx_and_the_default_names_the_fixes(server):
    settings = [
        {"memory": False},
        {"embedding_model": "text-embedding-3-small"},
        {"temperature": 0.25},
    ]
    line = [sys.executable, "-c", PROGRAM, server.url, json.dumps(settings)]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    forgetful, hosted, default = json.loads(done.stdout)

    assert forgetful["decisions"] > 0
    assert forgetful["memories"] == 0
    assert hosted["decisions"] > 0
    assert hosted["memories"] > 0
    assert any("input" in request for request in server.requests)
    assert all(request.get("temperature") != 0.25 for request in server.requests)  # none bought
    for fix in ('pip install ".[llm]"', "memory=false", "embedding_model"):
        assert fix in default
