"""The picture: what it shows, where, and in which files."""

import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import pygraphviz
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import netgraph as ng
from netgraph.views.picture import svg

SVG = "{http://www.w3.org/2000/svg}"
MINUS, TIMES = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}"


def groups(picture, *classes):
    found = ElementTree.fromstring(picture).iter(f"{SVG}g")
    return [group for group in found if set(classes) <= set(group.get("class").split())]


def tips(picture, *classes):
    titles = (group.find(f"{SVG}title") for group in groups(picture, *classes))
    return [title.text for title in titles if title is not None]


def texts(picture):
    return [text.text for text in ElementTree.fromstring(picture).iter(f"{SVG}text")]


def strokes(picture):
    """The (colour, width) of each weight, from left panel to right, by its tooltip."""
    found = {}
    for group in groups(picture, "edge", "weight"):
        path = group.find(f"{SVG}path")
        stroke = path.get("stroke"), float(path.get("stroke-width", 1))
        found.setdefault(group.find(f"{SVG}title").text.split("\n")[0], []).append(stroke)
    return found


def boxes(network, folder, **options):
    """Each input's, product's and unit's (class, left, bottom, right, top), from the DOT."""
    graph = pygraphviz.AGraph(str(network.draw(folder / "graph.dot", **options)))
    for node in graph.nodes():
        if node.attr["class"].split(" ")[0] in ("input", "product", "unit", "output"):
            x, y = map(float, node.attr["pos"].split(","))
            dx, dy = 36 * float(node.attr["width"]), 36 * float(node.attr["height"])
            yield node.attr["class"], x - dx, y - dy, x + dx, y + dy


def pruned(weight=-2.0):
    def unit(name, activation, *terms):
        return {"name": name, "activation": activation, "bias": 0.25, "gain": 1.5, "terms": terms}

    h = unit("h", "tanh", {"of": "a", "weight": 0.5}, {"of": ["a", "c"], "mask": False})
    dead = unit("dead", "relu", {"of": "b", "weight": 9.0})
    terms = [{"of": "h", "weight": weight}, {"of": ["b", "b"], "weight": 1.0}]
    y = unit("y", "linear", *terms, {"of": "dead", "mask": False})
    return ng.Network(
        {
            "inputs": [{"name": "a", "center": 3, "scale": 2, "fill": 4}, "b", "c"],
            "outputs": [{"name": "price", "unit": "y", "center": 10, "scale": 5}],
            "layers": [{"name": "all", "units": [h, dead, y]}],
        }
    )


def random_network(seed, units, terms):
    rng = random.Random(seed)
    inputs = [f"x{index}" for index in range(rng.randint(1, 8))]
    names, layers = list(inputs), []
    for index in range(units):
        pool = rng.choice([inputs, names])
        chosen = {
            tuple(sorted(rng.choices(pool, k=rng.choice([1, 1, 2, 3])))) for _ in range(terms)
        }
        kept = [
            {"of": list(of), "weight": rng.gauss(0, 1)}
            if rng.random() < 0.8
            else {"of": list(of), "mask": False}
            for of in sorted(chosen)
        ]
        layers.append({"name": f"u{index}", "terms": kept, "bias": 0.1})
        names.append(f"u{index}")
    outputs = rng.sample(names[len(inputs) :], rng.randint(1, min(3, units)))
    return ng.Network({"inputs": inputs, "layers": layers, "outputs": outputs})


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<svg"), ("a.PNG", b"\x89PNG"), ("a.Pdf", b"%PDF"), ("a.dot", b"digraph")],
)
def test_the_suffix_chooses_the_format(tmp_path, name, start):
    assert pruned().draw(tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("name", ["graph.jpg", "graph"])
def test_another_suffix_is_refused(tmp_path, name):
    with pytest.raises(ng.NetgraphError, match=r"suffix.*Use \.svg, \.png, \.pdf or \.dot"):
        pruned().draw(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_drawing_is_silent_and_needs_no_programs(tmp_path):
    code = "import netgraph, sys; netgraph.mlp([2, 1]).draw('a.png'); sys.stderr.write('only')"
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=tmp_path, env={"PATH": ""}, capture_output=True, check=True)
    assert done.stderr == b"only"


def test_a_small_model_shows_all_its_numbers():
    shown = texts(pruned()._repr_svg_())
    assert {"0.5", f"{MINUS}2", "1", "b²", "tanh", "gain 1.5, bias 0.25", "price"} <= set(shown)
    assert "3 weights, 2 biases, 2 of 3 inputs used" in shown
    assert not {"dead", "c"} & set(shown)


def test_tooltips_give_terms_numbers_and_encodings():
    assert {
        f"h → y\nweight {MINUS}2",
        "b → b²\nrepeated factor",
        "a\ninput\ncenter 3\nscale 2\nfill 4",
        "h\ntanh unit\ngain 1.5\nbias 0.25",
        "y\nlinear output\ngain 1.5\nbias 0.25\npredicts price\ncenter 10\nscale 5",
    } <= set(tips(svg([pruned().graph])))


def test_colour_follows_the_sign_and_width_the_size():
    found = strokes(svg([pruned().graph]))
    (small,), (middle,), (negative,) = found["a → h"], found["b² → y"], found["h → y"]
    assert small[0] == middle[0] != negative[0]
    assert small[1] < middle[1] < negative[1]


def test_all_that_was_removed_has_the_class():
    picture = svg([pruned().graph], removed=True)
    product = f"a {TIMES} c"
    assert {tip.split("\n")[0] for tip in tips(picture, "removed")} == {
        *("c", "dead", product, "b → dead", "dead → y"),
        *(f"a → {product}", f"c → {product}", f"{product} → h"),
    }
    assert strokes(picture)["h → y"] == strokes(svg([pruned().graph]))["h → y"]
    assert not groups(svg([pruned().graph]), "removed")


def test_two_networks_share_one_weight_scale():
    picture = svg([pruned(-8.0).graph, pruned().graph])
    found = strokes(picture)
    assert found["a → h"][0] == found["a → h"][1]
    assert found["h → y"][0][1] > found["h → y"][1][1]
    assert [text.split(":")[0] for text in texts(picture) if ": " in text] == ["Before", "After"]


def test_a_picture_has_no_ids_to_clash_in_a_page():
    assert " id=" not in svg([pruned().graph], removed=True)


@pytest.mark.parametrize(
    ("units", "expected"),
    [(2, {"kind = a", "kind = b", "s_1 · linear · softmax"}), (1, {"kind = b"})],
)
def test_outputs_show_their_column_and_class(units, expected):
    names = [f"s_{index}" for index in range(units)]
    network = ng.Network(
        {
            "inputs": [{"name": "island", "levels": ["Biscoe", "Dream"]}],
            "layers": [{"name": "s", "units": names, "activation": "linear"}],
            "outputs": [{"name": "kind", "classes": ["a", "b"], "units": names}],
        }
    )
    assert {*expected, "island=Biscoe", "weight not set"} <= set(texts(svg([network.graph])))


def test_a_constant_network_draws():
    network = ng.mlp([1, 1]).with_term("y_0", "x0", mask=False)
    assert "0 weights, 1 bias, 0 of 1 input used" in texts(svg([network.graph]))
    assert len(tips(svg([network.graph], removed=True), "removed")) == 2


AWKWARD = ["a:b", "x\\", '"q"', "<b>", "&amp;", "&#10;", r"\N\G\n\\", "</script>", "größe", "-->"]


def test_names_draw_as_written():
    names = [*AWKWARD, "two\nlines", "bell\a\0"]
    picture = svg([ng.sigma_pi([names, ["\\E<"]], name="<&\\L").graph])
    assert {*AWKWARD, "two", "lines", "bell\\u0007\\u0000", "\\E<"} <= set(texts(picture))
    assert f"<b> {TIMES} x\\" in texts(picture)
    assert {f"{name}\ninput" for name in [*AWKWARD, "two\nlines"]} <= set(tips(picture))
    assert "</script" not in picture


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.text("\\\"'<>&;#:]-{}| \nNGlamp10é", min_size=1, max_size=12) | st.text(min_size=1))
def test_any_name_stays_text(name):
    picture = svg([ng.mlp([[name], ["output unit"]]).graph])
    assert len(tips(picture, "input")) == 1
    if name.isprintable() and name.strip() and len(name) <= 80:
        assert name in texts(picture)
        assert tips(picture, "input") == [f"{name}\ninput"]


def test_a_long_name_is_cut_but_whole_in_its_tooltip():
    name = "start" + "x" * 20_000 + "end"
    picture = svg([ng.mlp([[name], 1]).graph])
    assert any(re.fullmatch("startx+…x+end", text) for text in texts(picture))
    assert tips(picture, "input") == [f"{name}\ninput"]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(seed=st.integers(0, 10**6), units=st.integers(1, 12), terms=st.integers(1, 20))
def test_random_networks_draw_whole_and_without_overlap(tmp_path_factory, seed, units, terms):
    network = random_network(seed, units, terms)
    picture = svg([network.graph], removed=True)
    assert len(tips(picture, "node")) == len(network.graph)
    assert len(tips(picture, "edge")) == network.graph.number_of_edges()
    assert (
        len(tips(picture, "weight")) - len(tips(picture, "weight", "removed")) == network.n_weights
    )
    live = list(boxes(network, tmp_path_factory.mktemp("dot")))
    for (kind, *a), (other, *b) in combinations(live, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
        assert kind != "input" or other == "input" or a[2] < b[0]


def test_a_model_with_many_terms_gets_rails_and_named_rows():
    picture = svg([ng.sigma_pi([4, 3, 3]).graph])
    assert groups(picture, "rail")
    assert texts(picture).count("x0") == 1 + 3
    assert not groups(svg([pruned().graph]), "rail")


def test_each_edge_is_drawn_up_to_the_limit(capfd):
    assert len(tips(svg([ng.mlp([1000, 5]).graph]), "edge")) == 5000
    assert not capfd.readouterr().err


def test_a_larger_network_is_summarised_by_layer():
    shown = set(texts(svg([ng.sigma_pi([20, 30, 2]).graph])))
    assert {
        "20 inputs",
        "190 products",
        "30 sigmoid units",
        "600 weights",
        "5,700 weights",
    } <= shown


def test_a_deep_network_folds_its_middle():
    picture = svg([ng.mlp([1] * 2001).graph])
    assert {"h1", "1,994 layers", "1,993 weights within", "y"} <= set(texts(picture))
    assert len(tips(picture, "node")) == 8


def test_a_summary_accounts_for_each_weight():
    network = random_network(0, 500, 14)
    network = ng.Network({**network.to_dict(), "outputs": [f"u{index}" for index in range(500)]})
    counts = re.findall(r"\n([\d,]+) weights?", "\t".join(tips(svg([network.graph]))))
    assert sum(int(count.replace(",", "")) for count in counts) == network.n_weights


def test_few_live_weights_among_many_masked_are_still_drawn():
    graph = ng.mlp([100, 60, 1]).to_networkx()
    for edge in graph.edges:
        graph.edges[edge]["mask"] = edge in {("x0", "h_0"), ("h_0", "y_0")}
    picture = svg([ng.from_networkx(graph).graph], removed=True)
    assert len(tips(picture, "edge")) == 2
    assert any("too much was removed to show" in text for text in texts(picture))


def test_threads_draw_the_same_pictures(tmp_path):
    networks = [random_network(seed, 3, 4) for seed in range(8)]

    def drawn(job):
        index, suffix = job
        return networks[index].draw(tmp_path / f"{index}.{suffix}").read_bytes()

    jobs = [(index, suffix) for index in range(8) for suffix in ("svg", "png")]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(drawn, jobs))
    assert together == list(map(drawn, jobs))
