"""Put today's stages and plots into a study's dvc.yaml, and keep what the user added to it.

`given` holds the stages that the study's earlier heldout wrote, so that the user's edits can be told from them.
"""

from pathlib import Path
from typing import Any

from heldout.core.yaml_text import parse_yaml
from heldout.project import paths
from heldout.project.dvc_files.pipeline import Stage, deps_of, entry_texts, parse_stages, replace_entries, with_deps
from heldout.project.migrations import format_1, format_2
from heldout.project.tracking.stamps import CODE


def edited_stages(text: str, given: dict[str, Stage]) -> list[str]:
    """heldout's stages that the user changed by more than added deps, and stages of theirs with one of our names."""
    return [
        name
        for name, stage in parse_stages(text).items()
        if name in (*given, *CODE, "configure") and _fixed_part(stage) != _fixed_part(given.get(name, {}))
    ]


def rewrite_pipeline(text: str, template: str, given: dict[str, Stage], moved: list[Path]) -> str:
    """`template` is today's dvc.yaml, and `moved` lists the user's modules that go into src/."""
    theirs, ours = parse_stages(text), parse_stages(template)
    modules = deps_of(theirs.get(format_2.MODULES_STAGE, {}))

    def is_moved(dep: str) -> bool:
        return any(map(Path(dep).is_relative_to, moved))

    texts = dict.fromkeys([*given, format_2.MODULES_STAGE], "") | entry_texts(template, "stages")
    for name, stage in theirs.items():
        deps = deps_of(stage)
        if name in ours:
            known = (*deps_of(given[name]), *deps_of(ours[name]), *modules)
            if added := [dep for dep in deps if dep not in known and not is_moved(dep)]:
                texts[name] = with_deps(name, ours[name], deps_of(ours[name]) + added)
            if parse_yaml(texts[name], "dvc.yaml") == {name: stage}:
                del texts[name]  # it is up to date, so it keeps its layout and comments
        elif name not in texts:
            followed = [(paths.SRC / dep).as_posix() if is_moved(dep) else dep for dep in deps]
            # The pins take the place of release 0.1.0's copy of the library.
            followed = [str(paths.PINS) if Path(dep).is_relative_to(format_1.LIBRARY) else dep for dep in followed]
            if followed != deps:
                texts[name] = with_deps(name, stage, list(dict.fromkeys(followed)))
    return _with_vars(_with_plots(replace_entries(text, "stages", texts), template), template)


def _with_plots(text: str, template: str) -> str:
    """The plots of the task's curves take the place of another task's. One that is there already stays as it is."""
    theirs, ours = entry_texts(text, "plots"), entry_texts(template, "plots")
    outdated = {name: "" for name in theirs if Path(name).parent == paths.CURVES and name not in ours}
    return replace_entries(text, "plots", outdated | {name: plot for name, plot in ours.items() if name not in theirs})


def _with_vars(text: str, template: str) -> str:
    """The template's first paragraph is its `vars`."""
    return text if "vars" in parse_yaml(text, "dvc.yaml") else template.partition("\n\n")[0] + "\n\n" + text


def _fixed_part(stage: Stage) -> Stage:
    """A stage without its deps, and without what depends on the task: the section of models, and the figures."""
    body: dict[str, Any] = {key: value for key, value in stage.get("do", stage).items() if key != "deps"}
    outs = [out for out in body.get("outs", []) if not (isinstance(out, dict) and _is_figure(next(iter(out))))]
    return body | {"outs": outs}


def _is_figure(path: str) -> bool:
    return Path(path).parent == paths.PLOTS
