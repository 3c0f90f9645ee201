"""A made-up federation on loopback: Solr, Globus and STAC indexes, and data nodes."""

import hashlib
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from climweigh.cli import main
from climweigh.sources.esgf.search import client
from climweigh.sources.settings import World
from climweigh.sources.synthetic.files import write_archive

PAGE = 2  # records in one answer, so that every search has several pages
CONTROLS = {"format", "distrib", "offset", "limit", "latest", "retracted"}


class Federation(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.records, self.items, self.requests = [], [], []
        self.served = {}  # by path: bytes, an HTTP status, or a function of the handler

    def publish(self, name, files, node="a", **facets):
        """A data set of files, given as name: bytes. Returns the files' records."""
        facets = {
            key: [value] if isinstance(value, str) else value for key, value in facets.items()
        }
        dataset = {"id": f"{name}|{node}", "data_node": node, "number_of_files": len(files)}
        self.records.append({"type": "Dataset", **dataset, **facets})
        for file, content in files.items():
            path = f"/{node}/{facets['project'][0].lower()}/{name}/{file}"
            self.served[path] = content
            own = {
                "id": f"{name}.{file}|{node}",
                "dataset_id": dataset["id"],
                "variable": [file.split("_")[0]],
                "size": len(content),
                "checksum": [hashlib.sha256(content).hexdigest()],
                "checksum_type": ["SHA256"],
                "url": [f"{self.url}{path}|application/netcdf|HTTPServer"],
            }
            self.records.append({"type": "File", **facets, **own})
        return self.records[-len(files) :]

    def publish_item(self, files, variable="tas", branding="tavg-h2m-hxy-u", **properties):
        """A CMIP7 data set in the STAC indexes, with its files on nodes a and b."""
        name = f"MIP-DRS7.CMIP7.CMIP.I.M.historical.r1i1p1f1.glb.mon.{variable}.{branding}.g100"
        name += f".{properties.pop('version', 'v20260101')}"
        assets = {"reference_file": {"href": f"{self.url}/a/{name}/kerchunk.json"}}
        for file, content in files.items():
            first, second = (f"/{node}/{name}/{file}" for node in "ab")
            self.served[first] = self.served[second] = content
            assets[file] = {
                "href": self.url + first,
                "file:size": len(content),
                "file:checksum": f"1220{hashlib.sha256(content).hexdigest()}",
                "alternate": {"b": {"href": self.url + second, "alternate:name": "b"}},
            }
        facets = {
            "cmip7:variable_id": variable,
            "cmip7:variable_branding_suffix": branding,
            "cmip7:experiment_id": "historical",
            "cmip7:frequency": "mon",
        }
        properties = {"latest": True, "retracted": False} | facets | properties
        self.items.append({"id": name, "properties": properties, "assets": assets})
        return assets

    def matching(self, query):
        def fits(record, key, values):
            own = record.get(key, [])
            return key in CONTROLS or set(own if isinstance(own, list) else [own]) & set(values)

        return [one for one in self.records if all(fits(one, *pair) for pair in query.items())]

    def downloads(self):
        return sorted(Path(path).name for path in self.requests if path.endswith(".nc"))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        self.server.requests.append(address.path)
        if address.path == "/esg-search/search" and address.path not in self.server.served:
            query = parse_qs(address.query)
            found, start = self.server.matching(query), int(query.get("offset", [0])[0])
            page = {"numFound": len(found), "start": start, "docs": found[start : start + PAGE]}
            self.answer(json.dumps({"response": page}).encode())
        elif address.path in ("/east", "/west") and address.path not in self.server.served:
            self.stac_catalogue(self.server.url + address.path)
        elif callable(served := self.server.served.get(address.path, 404)):
            served(self)
        elif isinstance(served, int):
            self.answer(b"", served)
        else:
            self.answer(served)

    def do_POST(self):
        self.server.requests.append(self.path)
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        (self.stac_search if self.path.endswith("/search") else self.globus_scroll)(asked)

    def stac_catalogue(self, url):
        kinds = ("core", "item-search", "item-search#filter")
        search = {"rel": "search", "type": "application/geo+json", "method": "POST"}
        catalogue = {
            "type": "Catalog",
            "id": "made-up",
            "description": "made up",
            "stac_version": "1.1.0",
            "conformsTo": [f"https://api.stacspec.org/v1.0.0/{kind}" for kind in kinds],
            "links": [search | {"href": f"{url}/search"}],
        }
        self.answer(json.dumps(catalogue).encode())

    def stac_search(self, asked):
        conditions = [one["args"] for one in asked.get("filter", {}).get("args", [])]
        found = [
            item
            for item in (self.server.items if asked["collections"] == ["CMIP7"] else [])
            if all(item["properties"].get(key["property"]) in among for key, among in conditions)
        ]
        start = asked.get("token", 0)
        following = {"rel": "next", "href": self.server.url + self.path, "method": "POST"}
        links = [following | {"body": asked | {"token": start + PAGE}}]
        page = {"features": found[start:][:PAGE], "links": links * (start + PAGE < len(found))}
        self.answer(json.dumps({"type": "FeatureCollection", **page}).encode())

    def globus_scroll(self, asked):
        found = self.server.matching({f["field_name"]: f["values"] for f in asked["filters"]})
        start = int(asked.get("marker", 0))
        page = [{"subject": r["id"], "entries": [{"content": r}]} for r in found[start:][:PAGE]]
        more = {"has_next_page": start + PAGE < len(found), "marker": str(start + PAGE)}
        self.answer(json.dumps({"total": len(found), "gmeta": page, **more}).encode())

    def answer(self, content, status=200, headers=None):
        self.send_response(status)
        for pair in ({"Content-Length": len(content)} | (headers or {})).items():
            self.send_header(*pair)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Watch:
    """While it is on, records the hosts that this process looks up, and stops all but loopback."""

    hosts = None

    def __call__(self, event, arguments):
        if self.hosts is not None and event in ("socket.getaddrinfo", "socket.connect"):
            host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
            self.hosts.add(host)
            assert host == "127.0.0.1"


@pytest.fixture(scope="session")
def watch():
    sys.addaudithook(hook := Watch())
    return hook


@pytest.fixture
def federation(watch, tmp_path, monkeypatch):
    """Empty at first. The client's default indexes are replaced by it, too."""
    server, watch.hosts = Federation(), set()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("HOME", str(tmp_path))  # the client makes a folder there when imported
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("GLOBUS_SDK_SERVICE_URL_SEARCH", server.url)
    with client().conf.set(no_indices=True):
        client().conf["globus_indices"]["made-up"] = True
        yield server
    server.shutdown()
    server.server_close()
    contacted, watch.hosts = watch.hosts, None
    assert contacted <= {"127.0.0.1"}


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    """The temperature files of one synthetic run, by experiment and name."""
    entries = write_archive(
        World(families=1, members=1), ["ssp245"], tmp_path_factory.mktemp("cmip")
    )
    files = {}
    for entry in entries:
        if (entry.model, entry.variable) == ("Syn01-A", "tas"):
            files.setdefault(entry.experiment, {})[Path(entry.path).name] = Path(
                entry.path
            ).read_bytes()
    return files


@pytest.fixture
def publish(federation):
    """Publishes CMIP6 files of tas, by default three that have no dates in their names."""

    def add(
        files=None, experiment="historical", version="v20200101", model="Syn01-A", node="a", **more
    ):
        name = f"CMIP6.CMIP.Syn01.{model}.{experiment}.r1i1p1f1.Amon.tas.gn.{version}"
        files = files or {f"tas_{part}.nc": part.encode() * 9 for part in ("one", "two", "six")}
        facets = {"source_id": model, "experiment_id": experiment, "variable_id": "tas"}
        return federation.publish(
            name, files, node, project="CMIP6", frequency="mon", **facets, **more
        )

    return add


@pytest.fixture
def esgf(federation, tmp_path, capsys):
    """Runs the command into `archive/`, and gives all that it said."""

    def run(*options, status=0, index=federation.url):
        words = [
            "esgf",
            str(tmp_path / "archive"),
            "--variable",
            "tas",
            "--experiment",
            "historical",
        ]
        ended = main([*words, *options, *(["--index", index] if index else [])])
        said = "".join(capsys.readouterr())
        assert ended == status, said
        return said

    return run


@pytest.fixture
def held(tmp_path):
    """Everything in `archive/`, hidden files too, as name: bytes."""
    return lambda: {p.name: p.read_bytes() for p in tmp_path.glob("archive/**/*") if p.is_file()}
