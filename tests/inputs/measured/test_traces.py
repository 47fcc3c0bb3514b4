"""Synthetic request traces."""

import gzip
import io
import json
import random
import tracemalloc
from datetime import UTC, datetime, timedelta, timezone

import openpyxl
import pytest
from pytest import approx

from silicon_playbook.inputs.measured import read_measured

MIDNIGHT = datetime(2027, 2, 15, tzinfo=UTC)
HEADER = "timestamp,input_tokens,output_tokens"
PER_HOUR = [60 if hour == 14 else 12 for hour in range(24)]
LOAD = approx([count / 14 for count in PER_HOUR], rel=0.06)


def moments(days=1, per_hour=PER_HOUR):
    hours = ((day * 24 + hour, count) for day in range(days) for hour, count in enumerate(per_hour))
    return [MIDNIGHT + timedelta(hours=hour, seconds=3600 * n // count) for hour, count in hours for n in range(count)]


def table(times, header=HEADER):
    return [header, *(f"{time},1000,200" for time in times)]


def notes(trace):
    return " ".join(note.text for note in trace.notes)


def mooncake(*requests):
    return [
        {"timestamp": 1000 * at, "input_length": tokens, "output_length": 9, "hash_ids": ids}
        for at, (tokens, ids) in enumerate(requests)
    ]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("timestamp", datetime.isoformat),
        ("Time", lambda moment: f"{moment:%Y-%m-%d %H:%M:%S}.0000000"),
        ("created_at", lambda moment: f"{moment:%m/%d/%Y %I:%M:%S %p}"),
        ("@timestamp", lambda moment: f"{moment:%d %b %Y %H:%M:%S} UTC"),
        ("ts", datetime.timestamp),
        ("ts", lambda moment: int(moment.timestamp()) * 10**3),
        ("ts", lambda moment: int(moment.timestamp()) * 10**9),
        ("arrival_ms", lambda moment: (moment - MIDNIGHT).total_seconds() * 1000),
        ("Time (s)", lambda moment: (moment - MIDNIGHT).total_seconds()),
        ("time", lambda moment: f"{moment:%H:%M:%S}"),
        ("time", lambda moment: moment.replace(tzinfo=timezone(timedelta(hours=5.5))).isoformat()),
        ("time", lambda moment: moment.astimezone(timezone(timedelta(hours=moment.minute % 3))).isoformat()),
    ],
)
def test_a_day_reads_the_same_however_its_times_are_written(one, name, write):
    trace = one(table(map(write, moments()), f"{name},prompt_tokens,completion_tokens"))
    assert (trace.requests, trace.seconds, trace.input_tokens, trace.output_tokens) == (336, 86_100, 1000, 200)
    assert trace.load_by_hour == LOAD
    assert trace.peak_to_average == approx(60 / 14, rel=0.01)


def test_order_packing_and_layout_change_nothing(one):
    times = [moment.isoformat() for moment in moments(20)]
    clean = one(table(times))
    nested = [{"created": time, "usage": {"prompt_tokens": 1000, "completion_tokens": 200}} for time in times]
    sheet = ["Requests", "Timestamp;Input tokens;Output tokens", *(f"{time};1.000;200" for time in times), ";;"]
    assert one(table(times[::-1])) == clean
    assert one(gzip.compress("\r\n".join(table(times)).encode("utf-16"))) == clean
    assert one([*table(times[:99]), "", *table(times[99:]), "Total,5,"]) == clean
    assert one(nested) == one(json.dumps(nested)) == one(sheet) == clean


def test_a_date_and_a_time_of_day_are_read_together(one):
    times = [moment.replace(tzinfo=None) for moment in moments(3)]
    clean, header = one(table(times)), "Date,Time,input_tokens,output_tokens"
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (header.split(","), *([time.date(), time.time(), 1000, 200] for time in times)):
        book.active.append(row)
    book.save(saved)
    lines = [{"date": f"{t:%F}", "time": f"{t:%T}", "input_tokens": 1000, "output_tokens": 200} for t in times]
    assert clean.requests_per_second == approx(14 / 3600, rel=0.01)
    assert one(saved.getvalue()) == one(lines) == clean
    for form in ("%F,%T", "%d/%m/%Y,%H:%M", "%m/%d/%Y,%I:%M:%S %p", "%F,%FT%T"):
        assert one(table((f"{time:{form}}" for time in times), header)) == clean
    assert one(table([*["12/02/2027,10:00"] * 6000, "13/02/2027,11:00"], header)).seconds == 90_000


def test_times_of_day_alone_are_one_day_with_a_warning_unless_they_run_past_it(one):
    for times in (["09:00:00", "09:30:00", "09:29:00", "17:00:00"], ["17:00:00", "09:30:00", "09:00:00"]):
        trace = one(table(times))
        assert trace.seconds == 8 * 3600
        assert ["no date" in note.text for note in trace.notes if "average_requests_per_second" in note.keys][-1]
    assert "one day" not in notes(one(table(["23:00:00", "47:00:00", "01:00:00"])))


def test_a_stray_row_sets_neither_the_rate_nor_the_peak(one):
    clean = one(table(moments(3)))
    for stray in (MIDNIGHT - timedelta(days=61, seconds=7), MIDNIGHT + timedelta(days=5)):
        trace = one(table([stray, *moments(3)]))
        assert (trace.requests_per_second, trace.load_by_hour) == (clean.requests_per_second, clean.load_by_hour)
        assert notes(trace).startswith("Left out of the rate and the peak: 1 request")
        assert "peak_to_average" not in notes(trace)


@pytest.mark.parametrize("minutes", [1, 5, 60, 1440])
def test_a_row_of_totals_counts_as_its_requests(one, minutes):
    def requests(minute):
        return {3: 0, 14: 200}.get(minute // 60 % 24, 100)

    totals = {at: sum(map(requests, range(at, at + minutes))) for at in range(0, 2880, minutes)}
    rows = (f"{MIDNIGHT + timedelta(minutes=at)},{n},{1200 * n},{300 * n},{600 * n}" for at, n in totals.items())
    trace = one(["start_time,num_model_requests,input_tokens,output_tokens,input_cached_tokens", *rows])
    assert (trace.requests, trace.failed, trace.requests_per_second) == (288_000, 0, approx(100 / 60))
    assert (trace.input_tokens, trace.output_tokens, trace.cache_hit_rate) == (1200, 300, 0.5)
    assert (trace.input_percentiles, trace.busiest_minute_requests) == (None, 200 if minutes == 1 else None)
    assert trace.peak_to_average == (approx(2) if minutes <= 60 else None)


def test_a_count_of_one_or_of_something_else_changes_nothing(one):
    plain = [{"ts": at, "input_tokens": 10 * at} for at in (1, 2, 9)]
    assert one([row | {"count": 1} for row in plain]) == one(plain)
    assert one([row | {"retries": {"count": 3}} for row in plain]) == one(plain)


def test_evenly_spaced_rows_with_no_count_may_be_totals(one):
    assert "If they are totals" in notes(one(table(moments(per_hour=[60] * 24))))
    assert "If they are totals" not in notes(one(table(moments())))


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 150, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 50},
        {
            "inputTokens": 150,
            "cacheReadInputTokens": 1000,
            "cacheWriteInputTokens": 50,
            "cacheWriteInputTokenCount": 50,
        },
        {"inputTokenCount": 200, "cacheReadInputTokenCount": 1000},
        {"input_tokens": 1200, "input_tokens_details": {"cached_tokens": 1000, "cache_write_tokens": 50}},
        {"prompt_tokens": 1200, "cache_read_input_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 1000}},
        {"prompt_tokens": 1200, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 50},
        {"promptTokenCount": 1200, "cachedContentTokenCount": 1000},
    ],
)
def test_cached_tokens_count_once_in_the_prompt_in_every_services_layout(one, usage):
    trace = one([{"ts": at, "usage": usage} for at in range(3)])
    assert (trace.input_tokens, trace.input_percentiles.p50, trace.cache_hit_rate) == (1200, 1200, 1000 / 1200)


def test_a_cache_that_is_first_used_late_in_the_file_counts(one):
    cold, warm = {"inputTokens": 1200}, {"inputTokens": 200, "cacheReadInputTokens": 1000}
    trace = one([{"ts": at, "usage": cold if at < 6000 else warm} for at in range(8000)])
    assert (trace.input_tokens, trace.cache_hit_rate) == (1200, approx(1000 / 1200 / 4))


def test_cache_reads_that_could_be_counted_either_way_are_a_warning(one):
    def doubts(name, prompt):
        trace = one([f"ts_s,{name},cache_read_input_tokens", f"0,{prompt},100"])
        return " ".join(note.text for note in trace.notes if "cache_hit_rate" in note.keys)

    assert doubts("input_tokens", 20) == ""
    assert "name that column prompt_tokens" in doubts("input_tokens", 500)
    assert "name that column input_tokens" in doubts("prompt_tokens", 500)
    assert "more cached tokens than prompt tokens" in doubts("prompt_tokens", 20)


def test_a_day_late_in_the_file_settles_the_order_of_day_and_month(one):
    trace = one(table([*["12/02/2027 10:00"] * 6000, "13/02/2027 10:00"]))
    assert (trace.seconds, str(trace.date)) == (86_400, "2027-02-13")


def test_hours_that_are_covered_twice_do_not_count_double(one):
    trace = one(table(moment for moment in moments(2) if 10 <= (moment - MIDNIGHT) / timedelta(hours=1) < 40))
    assert trace.load_by_hour == LOAD
    assert trace.whole_day_requests_per_second == approx(14 / 3600, rel=0.01)
    assert trace.requests_per_second > 1.08 * 14 / 3600


def test_a_week_tells_of_its_busiest_day(one):
    launch = [MIDNIGHT + timedelta(days=2, hours=14, seconds=n) for n in range(420)]
    trace = one(table([*moments(7), *launch]))
    assert (trace.peak_to_average, trace.busiest_hour_to_average) == approx((120 / 16.5, 480 / 16.5), rel=0.01)
    assert "The days differ" in notes(trace)
    assert "The days differ" not in notes(one(table(moments(7))))


def test_a_working_day_is_too_short_and_a_gap_is_told(one):
    short = one(table(moments()[100:250]))
    assert (short.peak_to_average, short.load_by_hour, short.busiest_minute_requests) == (None, None, 1)
    assert one(table(moments()[:270:269])).load_by_hour is None
    assert "No request comes for 3 days" in notes(one(table(m for m in moments(5) if m.day in (15, 19))))


def test_times_by_the_day_give_no_hours(one):
    trace = one(table(moment.date() for moment in moments(3)))
    assert (trace.load_by_hour, trace.busiest_minute_requests) == (None, None)
    assert trace.requests_per_second == approx(336 / 86_400)


def test_offsets_without_a_unit_say_what_was_taken(one):
    assert "taken as seconds" in notes(one(table([0, 5, 10])))
    assert one(table([0, 5000], f"{HEADER}\n(ms),,")).seconds == 5
    assert "If they are seconds" in notes(one(table([0, 0.5], "timestamp,input_length,output_length")))
    assert one(table([7, 7])).requests_per_second is None


def test_burstgpts_failures_are_left_out(one):
    header = "Timestamp,Session ID,Elapsed time,Model,Request tokens,Response tokens,Total tokens,Log Type"
    trace = one([header, "0,a,9,A,400,100,500,API log", "5,b,1,A,0,0,0,API log", "10,c,9,B,600,300,900,API log"])
    assert (trace.requests, trace.failed, trace.input_tokens, trace.output_tokens) == (2, 1, 500, 200)
    assert (trace.requests_per_second, "mixes 2 models" in notes(trace)) == (0.2, True)


def test_requests_without_counts_are_left_out_with_a_word(one):
    trace = one([{"ts": 0, "usage": None}, *({"ts": n, "usage": {"input_tokens": 10}} for n in (1, 2))])
    assert (trace.requests, trace.failed, trace.output_tokens) == (2, 1, None)
    assert "1 request without token counts" in notes(trace)


def test_cached_tokens_give_a_measured_hit_rate(one):
    assert one([f"{HEADER},cached_tokens", "0,100,5,", "1,300,5,100"]).cache_hit_rate == 0.25


@pytest.mark.parametrize("name", [int, lambda n: f"block-{n}", lambda n: -n, lambda n: n << 70])
def test_only_leading_blocks_hit_and_their_size_is_found(one, name):
    requests = [(300, [1, 2, 3]), (300, [1, 2, 3]), (384, [1, 9, 3]), (200, [7, 7])]
    trace = one(mooncake(*((tokens, list(map(name, ids))) for tokens, ids in requests)))
    assert (trace.block_tokens, trace.cache_hit_rate) == (128, (300 + 128) / 1184)
    assert "as random ones do" in notes(trace)


def test_hits_over_many_batches_are_those_of_a_plain_set(one):
    draw = random.Random(1)
    requests = [(draw.randrange(1, 3000), draw.randrange(4000)) for _ in range(12_000)]
    requests = [(tokens, [talk * 10 + n for n in range(-(-tokens // 512))]) for tokens, talk in requests]
    seen, hits = set(), 0
    for tokens, ids in requests:
        hits += min(512 * len(seen.intersection(ids)), tokens)
        seen.update(ids)
    assert one(mooncake(*requests)).cache_hit_rate == hits / sum(tokens for tokens, _ in requests)


def test_ids_that_fit_no_block_give_no_rate(one):
    assert one(mooncake((5000, [1]), (100, [1, 2, 3]), (900, [1, 2]))).cache_hit_rate is None


@pytest.mark.slow
def test_memory_does_not_grow_with_the_requests(tmp_path):
    def peak(requests):
        (tmp_path / "t.csv").write_text("\n".join(table(n / 100 for n in range(requests))), encoding="utf-8")
        tracemalloc.start()
        try:
            read_measured(tmp_path / "t.csv")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(80_000) < 1.3 * peak(20_000)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([HEADER, "0,10,5", "1,-4,5"], "line 3: input_tokens: expected a whole number"),
        ([HEADER, "0,10,5", "1,1,234,5"], "line 3: has more cells than the header"),
        ([HEADER, "0,10,5", ",10,5"], "line 3: timestamp: has no value"),
        (table([1_800_000_000, 1_800_000_001, 0]), "line 4: timestamp: '0' makes the trace longer"),
        (table(["03/04/2027 10:00"]), "could have the day or the month first"),
        (table(["2027-03-04T10:00Z", "2027-03-04T10:01"]), "line 3: timestamp: some times have a time zone"),
        (table([46_400.5, 46_400.75]), "could be seconds or a spreadsheet's days"),
        ([*mooncake((9, [1])), '{"timestamp": 5, "inp'], "line 2: is not one whole JSON object"),
        (table(["23:50:00", "23:55:00", "23:59:00", "00:05:00"]), "line 5: timestamp: '00:05:00' has no date"),
        (table(["09:00:00", "12:00:00", "17:00:00"] * 2), "line 5: timestamp: '09:00:00' has no date"),
        (table(["2027-03-04,93000"], f"date,{HEADER}"), "line 2: timestamp: '93000' cannot be read with the date"),
        (table(["2027-03-04,09:30", ",09:31"], f"date,{HEADER}"), "line 3: date: has no value"),
        (table(["2027-03-04,29:30"], f"date,{HEADER}"), "line 2: timestamp: expected a time of day"),
        (table(["0,5", "60,"], "ts,requests,input_tokens,output_tokens"), "line 3: requests: 0 requests cannot"),
        (table(["0,5000"], "ts,requests,input_tokens,output_tokens"), "5,000 requests cannot have 1,000 tokens"),
        ([HEADER, "0,50000000,5"], "if a row is a total, add a column named requests"),
        ([HEADER], "has no request"),
    ],
)
def test_bad_traces_are_refused_with_their_place(refusal, content, message):
    assert message in refusal(content)
