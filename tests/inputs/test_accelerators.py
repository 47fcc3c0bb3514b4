from datetime import date

import pytest

from silicon_playbook.errors import InputError
from silicon_playbook.inputs.accelerator import AcceleratorMatch, find_accelerator, load_accelerators

BUNDLED = load_accelerators()


@pytest.fixture
def with_rows(tmp_path):
    def load(*rows):
        (tmp_path / "catalogue").mkdir()
        (tmp_path / "catalogue" / "accelerators.csv").write_text("\n".join(("accelerator,field,value,unit", *rows)))
        return load_accelerators(tmp_path)

    return load


@pytest.mark.parametrize(
    ("chip", "field", "value"),
    [
        ("h100-sxm", "memory_bandwidth_gb_s", 3350),
        ("h100-sxm", "scale_out_gb_s", 50),
        ("tpu-v4", "memory_gb", 34.359738),
        ("tpu-v5e", "memory_bandwidth_gb_s", 858.993459),
        ("trainium2", "scale_up_gb_s", 640),
        ("inferentia2", "scale_up_gb_s", 103.079215),
        ("a100-80gb", "fp8_tflops", None),
    ],
)
def test_figures_are_in_common_units(chip, field, value):
    assert getattr(BUNDLED[chip], field) == pytest.approx(value)


def test_every_figure_has_a_source_and_a_date_or_is_marked():
    assert len(BUNDLED) == 54
    for chip in BUNDLED.values():
        for figure in chip.figures:
            assert figure.basis in ("estimate", "assumption") or (figure.source and figure.as_of), chip.id


def test_edge_devices_have_a_whole_draw_and_do_not_train():
    edge = [chip for chip in BUNDLED.values() if chip.market == "edge"]
    assert len(edge) == 14
    assert all(chip.node_power_kw and not chip.trains for chip in edge)


def test_a_jetson_draws_no_more_than_its_highest_power_mode():
    jetsons = [chip for chip in BUNDLED.values() if chip.id.startswith("jetson")]
    assert [1000 * chip.node_power_kw for chip in jetsons] == [pytest.approx(chip.tdp_w) for chip in jetsons]


def test_bundled_dates():
    dates = {chip: (BUNDLED[chip].available_from, BUNDLED[chip].announced) for chip in ("gb300", "rubin", "mi455x")}
    assert dates == {"gb300": (None, False), "rubin": (date(2026, 9, 30), False), "mi455x": (date(2027, 1, 1), True)}


@pytest.mark.parametrize(
    ("written", "day", "announced"),
    [
        ("Shipping", None, False),
        ("2027-03-15", date(2027, 3, 15), False),
        ("2027-03", date(2027, 3, 1), False),
        ("announced March 2027", date(2027, 3, 1), True),
        ("2027-Q3", date(2027, 10, 1), True),
        ("Q4 2027", date(2028, 1, 1), True),
        ("2027-H1", date(2027, 7, 1), True),
        ("announced 2027-H2", date(2028, 1, 1), True),
        ("2027", date(2028, 1, 1), True),
    ],
)
def test_availability_replaces_the_bundled_one(with_rows, written, day, announced):
    chip = with_rows(f"mi455x,availability,{written},")["mi455x"]
    assert (chip.available_from, chip.announced) == (day, announced)


def test_every_name_leads_to_its_own_accelerator():
    for chip in BUNDLED.values():
        for name in (chip.id.upper(), chip.name, *chip.aliases):
            assert find_accelerator(name, BUNDLED) == AcceleratorMatch(chip.id), name


@pytest.mark.parametrize(
    ("spelling", "chip", "is_a_choice"),
    [
        ("NVIDIA H100 SXM5", "h100-sxm", False),
        ("NVIDIA H100-PCIE-80GB", "h100-pcie", False),
        ("A100-SXM4-40GB", "a100-40gb", False),
        ("H200 SXM 141GB", "h200", False),
        ("AMD Instinct MI300X OAM", "mi300x", False),
        ("NVIDIA RTX PRO 6000 Blackwell Server Edition", "rtx-pro-6000", False),
        ("NVIDIA GeForce RTX 5090", "rtx-5090", False),
        ("AMD Instinct MI350X", "mi350x", False),
        ("H100", "h100-sxm", True),
        ("H100 80GB HBM3", "h100-sxm", True),
        ("A100 80GB PCIe", "a100-80gb", True),
    ],
)
def test_usual_spellings(spelling, chip, is_a_choice):
    match = find_accelerator(spelling, BUNDLED)
    assert (match.id, match.note is not None) == (chip, is_a_choice)


@pytest.mark.parametrize(
    "spelling", ["A10", "L40", "Hailo-8", "H100 40GB", "H200 NVL", "V100", "RTX 6000", "Rubin Ultra", ""]
)
def test_a_different_part_is_not_taken_for_its_neighbour(spelling):
    with pytest.raises(ValueError, match="unknown accelerator"):
        find_accelerator(spelling, BUNDLED)


def test_a_workspace_adds_and_overrides(with_rows):
    rows = "x1,kin,b200,", "x1,memory_bandwidth,13,TB/s", "x1,scale_up_bandwidth,3.6,TB/s both ways"
    chips = with_rows(*rows, "h200,tdp,600,W")
    new = chips["x1"]
    assert (new.platform, new.memory_bandwidth_gb_s, new.scale_up_gb_s, new.memory_gb) == (
        "cuda",
        13000,
        1800,
        None,
    )
    assert new.figures[0].basis == "assumption"
    assert (chips["h200"].tdp_w, chips["h200"].memory_gb, load_accelerators()["h200"].tdp_w) == (
        600,
        141,
        700,
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["h200,memory,141,gb/s"], "line 2: unit: expected GB"),
        (["h200,scale_up_bandwidth,900,GB/s"], "one-way or both ways"),
        (["h200,memory,-1,GB"], "above zero"),
        *(
            ([f"h200,availability,{when},"], "line 2: value: expected shipping, discontinued, or a date such as")
            for when in ("soon", "announced", "2027-Q5", "2027-02-30", "0000", "9999", "announced shipping")
        ),
        (["h200,memroy,1,GB"], "did you mean 'memory'"),
        (["h201,memory,1,GB"], "did you mean 'h200'"),
        (["x1,kin,h201,"], "did you mean 'h200'"),
        (["h200,tdp,1,W", "h200,tdp,2,W"], "line 3: tdp: repeats line 2"),
    ],
)
def test_bad_rows_are_named(with_rows, rows, message):
    with pytest.raises(InputError, match=message):
        with_rows(*rows)
