import json

from tests.support.skills import ROOT

PLUGIN = ROOT / "skill"


def test_the_marketplace_leads_to_the_plugin_and_the_readme_installs_it():
    marketplace = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())
    (entry,) = marketplace["plugins"]
    assert json.loads((ROOT / entry["source"] / ".claude-plugin/plugin.json").read_text())["name"] == entry["name"]
    assert f"install {entry['name']}@{marketplace['name']}\n" in (PLUGIN / "README.md").read_text()
