import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Home, PRIVATE_DIRECTORY, PRIVATE_FILE } from '../../../platform/system/home.ts';

/**
 * Python runs this at its start, after it has read the installed packages. Whatever those would import from the user's
 * checkout, or from another worktree, then comes from this run's own workspace.
 */
const SITE_CUSTOMIZE = `import os, sys


def _inside(path, folder):
    return (path + os.sep).startswith(folder + os.sep)


def _in_workspace(path):
    workspace = os.environ["HEELER_WORKSPACE"]
    path = os.path.realpath(path)
    if _inside(path, workspace) or "-packages" in path:
        return None
    worktrees = os.path.dirname(workspace)
    other = [os.path.join(worktrees, path[len(worktrees) + 1 :].split(os.sep)[0])] if _inside(path, worktrees) else []
    for checkout in other + os.environ["HEELER_CHECKOUTS"].split("\\n"):
        own = [p for p in map(os.path.realpath, (sys.prefix, sys.base_prefix)) if p != checkout and _inside(p, checkout)]
        if _inside(path, checkout) and not any(_inside(path, prefix) for prefix in own):
            return workspace + path[len(checkout) :]


class _Finder:
    """Wraps the import hook of an editable install."""

    def __init__(self, finder):
        self.finder = finder

    def find_spec(self, name, path=None, target=None):
        from importlib.util import spec_from_file_location

        spec = self.finder.find_spec(name, path, target)
        moved = spec and spec.origin and _in_workspace(spec.origin)
        if not moved:
            return spec
        return spec_from_file_location(name, moved) if os.path.exists(moved) else None


def _copied_projects(site):
    """The workspace's folders for the projects of which \`pip install .\` has left a copy."""
    for name in os.listdir(site):
        record = os.path.join(site, name, "direct_url.json")
        if name.endswith(".dist-info") and os.path.exists(record):
            import json
            from urllib.parse import unquote

            with open(record) as file:
                source = json.load(file)
            is_copy = "dir_info" in source and not source["dir_info"].get("editable")
            moved = is_copy and _in_workspace(unquote(source["url"][len("file://") :]))
            if moved:
                yield os.path.join(moved, "src") if os.path.isdir(os.path.join(moved, "src")) else moved


def _redirect():
    paths = []
    for path in sys.path:
        if path.endswith("-packages") and os.path.isdir(path):
            paths.extend(_copied_projects(path))
        moved = os.path.isabs(path) and _in_workspace(path)
        # A folder that the workspace lacks holds ignored files, such as dependencies.
        paths.append(moved if moved and os.path.exists(moved) else path)
    sys.path[:] = paths
    sys.meta_path[:] = [_Finder(f) if "editable" in str(getattr(f, "__module__", "")) else f for f in sys.meta_path]


sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
if "HEELER_WORKSPACE" in os.environ:
    _redirect()

# This file hides any other of its name, so it runs that one too.
_self = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = _self
`;

/** The folder to put on PYTHONPATH. */
export function pythonHookDir(home: Home): string {
  return join(home.bin, 'python');
}

export function writePythonHook(home: Home): void {
  mkdirSync(pythonHookDir(home), PRIVATE_DIRECTORY);
  writeFileSync(join(pythonHookDir(home), 'sitecustomize.py'), SITE_CUSTOMIZE, PRIVATE_FILE);
}
