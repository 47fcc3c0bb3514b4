from silicon_playbook.inputs.accelerator import load_accelerators
from silicon_playbook.inputs.catalogue import load_references


def test_references_are_typed_and_name_accelerators_of_the_catalogue():
    references = load_references()
    named = {past.accelerator for past in references.price_history}
    named |= {chip for misquote in references.misquoted for chip in misquote.accelerators}
    assert named <= set(load_accelerators())
    assert {cost.item: cost.value for cost in references.infrastructure}["owned_tco_neocloud_h100-sxm"] == 1.69
