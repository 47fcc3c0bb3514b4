import pytest


def plan(entries):
    return "", f"proposal.plan={entries}"


def test_an_entry_takes_names_as_people_spell_them(read):
    (entry,) = read(
        *plan("[{accelerator: NVIDIA B200, procurement: 5 years, provider: Amazon, workloads: Chat}]")
    ).profile.proposal.plan
    assert (entry.accelerator, entry.procurement, entry.term_months) == ("b200", "reserved", 60)
    assert (entry.provider, entry.workloads) == ("aws", ("chat",))


@pytest.mark.parametrize("written", ["{accelerator: b200}", "[{accelerator: b200}]"])
def test_one_entry_needs_no_list_and_a_setting_reaches_it(read, written):
    (entry,) = read(*plan(written), "proposal.plan.0.chips=64").profile.proposal.plan
    assert (entry.accelerator, entry.chips) == ("b200", 64)


def test_a_provider_alone_is_a_per_token_service(read):
    assert read(*plan("[{provider: Groq}]")).profile.proposal.plan[0].procurement == "per-token"


@pytest.mark.parametrize(
    ("entries", "key", "said"),
    [
        ("b200", "", "expected a list such as"),
        ("[{chips: 8}]", ".0.accelerator", "is missing"),
        ("[{provider: aws, procurement: purchase}]", ".0.accelerator", "is missing"),
        ("[{acelerator: b200}]", ".0.acelerator", "did you mean 'accelerator'"),
        ("[{accelerator: b2000}]", ".0.accelerator", "unknown accelerator"),
        ("[{provider: groq, chips: 8}]", ".0.chips", "does not apply to a per-token service"),
        ("[{accelerator: b200, model: x}]", ".0.model", "only to a per-token service"),
        ("[{accelerator: b200, procurement: purchase, term_months: 12}]", ".0.term_months", "only to a contract"),
        ("[{accelerator: b200, procurement: reserved-1y, term_months: 18}]", ".0.term_months", "differs from the 12"),
        ("[{accelerator: b200, workloads: [chatt]}]", ".0.workloads", "did you mean 'chat'"),
        (str([{"accelerator": "b200"}] * 21), "", "more than the limit of 20"),
    ],
)
def test_a_bad_entry_is_refused_with_its_place_and_its_fix(problem, entries, key, said):
    found = problem(*plan(entries))
    assert found.key == f"proposal.plan{key}"
    assert said in found.message


def test_accepting_other_models_lets_services_in_unless_the_profile_says_otherwise(read):
    chat = read("", "workloads.chat.acceptable_models=[Llama 3.3 70B, claude-sonnet-5-5]").profile.workloads[0]
    assert (chat.acceptable_models, chat.own_weights) == (("llama-3.3-70b", "claude-sonnet-5-5"), False)


def test_a_pilot_names_an_accelerator_or_a_service(read, problem):
    assert read("pilots: [{provider: groq, workload: chat, tpot_ms: 5}]").profile.pilots[0].accelerator is None
    assert problem("pilots: [{workload: chat}]").key == "pilots.0.accelerator"
