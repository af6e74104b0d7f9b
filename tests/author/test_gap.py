import json

import pytest

from fieldvault.author.project.components import find_components


def surfaces(repository, kind):
    found = find_components(repository.folder, repository.folder / "vault", pytest.fail)
    return {surface.name: surface.path for surface in found if surface.kind == kind}


def test_modules_schemas_and_scripts_are_found_in_node_and_python_projects(repository):
    empty = """src/main.js src/auth/a.js src/auth/deep/b.js src/dist/c.js server/billing/__init__.py
        server/billing/tax/__init__.py server/billing/migrations/__init__.py tests/__init__.py
        server/billing/migrations/0001.py db/migrate/1_a.rb q.sql vendor/v.sql vault/schema/n.md"""
    repository.commit(
        dict.fromkeys(empty.split(), "")
        | {
            "package.json": '\ufeff{"scripts": {"deploy": "x"}}',
            "pyproject.toml": "[project.scripts]\nshop = 'x:y'",
        }
    )
    repository.write({"src/untracked/a.js": ""})
    assert surfaces(repository, "src-module") == {
        "auth": "src/auth/a.js",
        "billing": "server/billing/__init__.py",
    }
    assert set(surfaces(repository, "schema-file")) == {"0001.py", "1_a.rb", "q.sql"}
    assert surfaces(repository, "script") == {
        "deploy": "package.json#scripts.deploy",
        "shop": "pyproject.toml#scripts.shop",
    }


def test_routes_are_told_from_comments_and_lookalikes(repository):
    routes = {
        "express.js": 'const all = "/api/*"; app.use(x); /* */',
        "fastify.ts": "fastify.route({})",
        "gin.go": 'router.GET("/", h)',
        "nest.ts": "@Get()",
        "Spring.java": "@PostMapping",
        "trpc.ts": "createRouter()",
        "flask.py": '@bp.route("/")',
        "fast.py": '@api.post("/x")',
        "urls.py": "urlpatterns = []",
    }
    others = {
        "comment.js": "// app.get('/')\n/* router.post(\n */",
        "comment.py": '"""\n@app.route("/")\n"""\n# app.get("/")',
        "mock.py": '@mock.patch("a.b")\nmyapp.get(1)',
        "guide.md": "app.get('/')",
    }
    repository.commit(routes | others)
    assert surfaces(repository, "route-file").keys() == routes.keys()


def test_the_report_sorts_surfaces_by_how_well_the_notes_cover_them(repository, cli, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-02T03:04:05+01:00")
    modules = ["rate_limit", "queue", "linked", "mailer", "old", "db"]
    repository.commit({f"src/{name}/a.js": "" for name in modules})
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    note = "---\ntags: [queue]\n---\nThe Mailer reads the db. [[p/linked]]"
    repository.commit(
        {
            "src/recent/a.js": "",
            "package.json": '{"scripts": {"ship": ""}}',
            "vault/rate-limits.md": note,
        }
    )
    report = json.loads(cli("gap", ".", "--json").out)
    names = {
        key: [each["name"] for each in report[key]] for key in ("covered", "mentioned", "gaps")
    }
    assert names == {
        "covered": ["linked", "queue", "rate_limit"],
        "mentioned": ["mailer"],
        "gaps": ["recent", "db", "old", "ship"],
    }
    assert report["missing"] == report["uncovered"] == report["gaps"]
    assert report["mentioned"] == [
        {
            "kind": "src-module",
            "name": "mailer",
            "path": "src/mailer/a.js",
            "mtime": "2020-01-02T02:04:05.000Z",
            "coverage": "mentioned",
            "covered": False,
        }
    ]
    assert "## Mentioned\n\n### src-module\n\n- `mailer`" in cli("gap", ".").out


def test_a_repository_without_commits_or_with_a_broken_manifest_is_still_reported(repository):
    repository.write({"a.sql": "", "package.json": "{"})
    repository.git("add", "a.sql")
    warnings = []
    assert find_components(repository.folder, None, warnings.append) == [
        ("schema-file", "a.sql", "a.sql", None)
    ]
    assert "package.json" in warnings[0]


@pytest.mark.parametrize(("path", "cause"), [("gone", "does not exist"), ("..", "has no .git")])
def test_gap_needs_a_repository(repository, cli, path, cause):
    assert cause in cli("gap", path, status=1).err
