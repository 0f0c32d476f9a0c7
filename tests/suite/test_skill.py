import pytest

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.skill.skill import read_skill, with_description

STYLES = {
    "Plain text": "Plain text",
    "Use when: asked": "Use when: asked",
    "Before --- after": "Before --- after",
    "One\n  two": "One two",
    "Use when: one\n  two": "Use when: one two",
    ">\n  One\n  two": "One two",
    "|-\n  One\n  ---\n  two: three": "One\n---\ntwo: three",
    '"One\n  \\"two\\""': 'One "two"',
    "'It''s'": "It's",
    '"Quoted" first': '"Quoted" first',
    "[beta]": "[beta]",
    "": "",
}


def skill(author, text):
    return read_skill(author.write({"SKILL.md": text}).folder / "SKILL.md")


@pytest.mark.parametrize(("written", "meant"), STYLES.items())
def test_a_description_is_read_whole_in_any_style(author, written, meant):
    read = skill(author, f"---\nname: other\ndescription: {written}\ntools: [a, b]\n---\nBody\n---\nMore\n")
    assert (read.name, read.description, read.body) == ("other", meant, "Body\n---\nMore")
    assert read.front_matter["tools"] == ["a", "b"]


@pytest.mark.parametrize("written", STYLES)
@pytest.mark.parametrize("hint", ["x", "[a] [b]"])
def test_replacing_a_description_changes_no_other_byte(written, hint):
    def file(description):
        return f"\ufeff---\nname: é\ndescription: {description}\n\n# Kept\nhint: {hint}\n---\nBody\n".replace(
            "\n", "\r\n"
        )

    assert with_description(file(written), "New: text").replace('" \r', '"\r') == file('"New: text"')


@pytest.mark.parametrize(
    "new", ["A plain sentence that is long enough", 'a "b" \\ # c\n---\nd', "true", "é\x85\x7f😀 x"]
)
@pytest.mark.parametrize("text", ["---\ndescription: Old # why\n---\nBody", "---\nname: n\n---\nBody", "Body"])
def test_a_replaced_description_reads_back(author, text, new):
    changed = with_description(text, new)
    assert (skill(author, changed).description, skill(author, changed).body) == (new, "Body")
    assert ("# why" in changed) == ("# why" in text)


@pytest.mark.parametrize(("text", "name"), [("Body", "notes"), ("---\nname: ../../My Skill\n---\n", "My-Skill")])
def test_the_name_is_always_safe_as_a_folder(author, text, name):
    assert skill(author, text).name == name


def test_front_matter_that_never_ends_is_refused(author):
    with pytest.raises(InputError, match=r"SKILL\.md:1: the front matter never ends"):
        skill(author, "---\nname: n\nBody")


@pytest.mark.parametrize(
    ("prompt", "named"),
    [
        ("/notes now", True),
        ("Use the notes skill.", True),
        ("Use the `Notes` skill", True),
        ("Run /kit:notes, or $notes", True),
        ("Apply the skill under test.", True),
        ("Follow skills/notes/SKILL.md", True),
        ("Fix <notes>a</notes> in ~/notes and https://a.invalid/notes", False),
        ("Use the release-notes skill, or /notes-old", False),
        ("Tidy my notes", False),
        ("Open docs/notes or /notes.md", False),
    ],
)
def test_a_common_word_names_the_skill_only_when_used_as_its_name(author, prompt, named):
    assert read_skill(author.folder / "SKILL.md").is_named_in(prompt) is named


@pytest.mark.parametrize(
    ("prompt", "named"), [("Use code-review here", True), ("the code review skill", True), ("Do a code-review", False)]
)
def test_a_name_of_several_words_may_also_be_the_task(author, prompt, named):
    assert skill(author, "---\nname: code-review\n---\n").is_named_in(prompt) is named


@pytest.mark.parametrize(("written", "invocable"), [("true", False), ("Yes", False), ("1", False), ("off", True)])
def test_a_switch_is_read_as_claude_code_reads_it(author, written, invocable):
    assert skill(author, f"---\ndisable-model-invocation: {written}\n---\n").model_invocable is invocable
