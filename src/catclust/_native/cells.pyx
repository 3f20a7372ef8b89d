"""Python's values as the core's, and the core's rules for them."""

from cpython cimport datetime as dt
from cpython.bytearray cimport PyByteArray_AS_STRING
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.math cimport INFINITY, isnan
from libc.stdint cimport int32_t, int64_t

from catclust._native cimport core
from catclust._native.core cimport catclust_value

import sys
from datetime import datetime, timezone
from decimal import Decimal
from numbers import Real

import numpy as np

dt.import_datetime()

# In the order of the core's enums.
TEXT_RULES = "exact", "tidied", "folded", "parsed"
UNITS = "number", "date", "datetime", "time", "duration", "period"

cdef object EPOCH = datetime(1970, 1, 1)
cdef int64_t EPOCH_ORDINAL = EPOCH.toordinal()
cdef int64_t DAY = 86400


cdef list words_of(const cc_word *words):
    found = []
    while words[0][0]:
        found.append((<const char *>words[0]).decode())
        words += 1
    return found


GAP_WORDS = frozenset(words_of(cc_gap_words))
TICKS = frozenset(words_of(cc_tick_words))
PRESENCES = {word: i % 2 for i, word in enumerate(words_of(cc_presence_words))}


cdef cc_text text_of(object text, list kept) except *:
    cdef Py_ssize_t length
    cdef const char *start
    try:
        start = PyUnicode_AsUTF8AndSize(text, &length)
    except UnicodeEncodeError:
        kept.append(text.encode(errors="surrogatepass"))
        start, length = <bytes>kept[len(kept) - 1], len(kept[len(kept) - 1])
    return cc_text(start, length)


cdef str str_of(cc_text text):
    return PyUnicode_DecodeUTF8(text.bytes, text.length, "surrogatepass")


cdef int to_value(object cell, catclust_value *value, list kept) except -1:
    return convert(cell, value, kept, 0)


cdef int convert(object cell, catclust_value *value, list kept, int depth) except -1:
    cdef int overflow
    cdef cc_text text
    value.type, value.nanoseconds, value.integer, value.length = core.CATCLUST_VALUE_NULL, 0, 0, 0
    if isinstance(cell, str):
        text = text_of(cell, kept)
        value.type, value.text, value.length = core.CATCLUST_VALUE_TEXT, text.bytes, text.length
    elif cell is True or cell is False:
        value.type, value.integer = core.CATCLUST_VALUE_BOOLEAN, cell is True
    elif isinstance(cell, int):
        value.type = core.CATCLUST_VALUE_INTEGER
        value.integer = PyLong_AsLongLongAndOverflow(cell, &overflow)
        if overflow and cell.bit_length() > 1024:
            value.type, value.number = core.CATCLUST_VALUE_NUMBER, overflow * INFINITY
        elif overflow:  # its digits tell it from its neighbours, which a float would not
            convert_kept(str(int(cell)), value, kept, depth)
    elif isinstance(cell, float):
        if not isnan(<double>cell):
            value.type, value.number = core.CATCLUST_VALUE_NUMBER, cell
    elif cell is None:
        pass
    elif isinstance(cell, (list, tuple, set, frozenset)):
        convert_items(cell, value, kept, depth)
    elif dt.PyDate_Check(cell) or dt.PyTime_Check(cell) or dt.PyDelta_Check(cell):
        if cell == cell:  # NaT is not
            convert_time(cell, value)
    elif isinstance(cell, (np.datetime64, np.timedelta64)):
        convert_kept(cell.astype(f"{cell.dtype.kind}8[us]").item(), value, kept, depth)
    elif isinstance(cell, getattr(sys.modules.get("pandas"), "Period", ())):
        value.type, value.integer = core.CATCLUST_VALUE_PERIOD, cell.ordinal
    else:
        convert_kept(simplified(cell), value, kept, depth)
    return 0


cdef int convert_kept(object cell, catclust_value *value, list kept, int depth) except -1:
    kept.append(cell)
    return convert(cell, value, kept, depth)


cdef object simplified(object cell):
    """Give the built-in value that a rarer one stands for, which at worst is its text."""
    if isinstance(cell, np.floating):
        return float(cell)
    if cell is np.ma.masked or cell is getattr(sys.modules.get("pandas"), "NA", None):
        return None
    if isinstance(cell, (np.integer, np.bool_, np.ndarray)):
        return cell.tolist()
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, (Real, Decimal)):
        number = float(cell)
        return int(cell) if 2.0**53 <= abs(number) < INFINITY and cell == int(cell) else number
    hash(cell)  # a dictionary is no cell
    return str(cell)


cdef int convert_items(object cell, catclust_value *value, list kept, int depth) except -1:
    if depth == CC_DEEPEST_LIST:
        raise ValueError(f"A cell holds lists more than {depth} deep.")
    cdef tuple items = tuple(sorted(cell, key=repr) if isinstance(cell, (set, frozenset)) else cell)
    memory = bytearray(len(items) * sizeof(catclust_value))
    kept.append((items, memory))
    cdef catclust_value *values = <catclust_value *>PyByteArray_AS_STRING(memory)
    for i in range(len(items)):
        convert(items[i], &values[i], kept, depth + 1)
    value.type, value.items, value.length = core.CATCLUST_VALUE_LIST, values, len(items)
    return 0


cdef int convert_time(object cell, catclust_value *value) except -1:
    cdef int64_t seconds, microseconds = 0, nanoseconds = 0
    if dt.PyDelta_Check(cell):
        value.type = core.CATCLUST_VALUE_DURATION
        seconds, microseconds = cell.days * DAY + cell.seconds, cell.microseconds
        if not dt.PyDelta_CheckExact(cell):
            nanoseconds = getattr(cell, "nanoseconds", 0)
    elif dt.PyTime_Check(cell):
        value.type = core.CATCLUST_VALUE_TIME
        seconds = 3600 * dt.time_hour(cell) + 60 * dt.time_minute(cell) + dt.time_second(cell)
        microseconds = dt.time_microsecond(cell)
    else:
        value.type = core.CATCLUST_VALUE_DATE
        seconds = (<int64_t>cell.toordinal() - EPOCH_ORDINAL) * DAY
    if dt.PyDateTime_Check(cell):
        value.type = core.CATCLUST_VALUE_DATETIME
        seconds += 3600 * dt.datetime_hour(cell) + 60 * dt.datetime_minute(cell)
        seconds += dt.datetime_second(cell)
        microseconds = dt.datetime_microsecond(cell)
        if not dt.PyDateTime_CheckExact(cell):
            nanoseconds = getattr(cell, "nanosecond", 0)
        zone = cell.utcoffset()
        if zone is not None:
            value.type = core.CATCLUST_VALUE_INSTANT
            seconds -= dt.timedelta_days(zone) * DAY + dt.timedelta_seconds(zone)
            microseconds -= dt.timedelta_microseconds(zone)
    value.integer = seconds + microseconds // 1000000
    value.nanoseconds = microseconds % 1000000 * 1000 + nanoseconds
    return 0


cdef object from_parsed(catclust_value value, int64_t zone):
    """Give what the core has parsed as Python's value, on the clock that it was written on."""
    if value.type == core.CATCLUST_VALUE_NULL:
        return None
    if value.type == core.CATCLUST_VALUE_NUMBER:
        return value.number
    if value.type == core.CATCLUST_VALUE_BOOLEAN:
        return value.integer != 0
    elapsed = dt.timedelta_new(value.integer // DAY, value.integer % DAY, value.nanoseconds // 1000)
    if zone == CC_NO_ZONE:
        moment = EPOCH + elapsed
    else:
        offset = dt.timedelta_new(0, zone // 1000000, zone % 1000000)
        is_instant = value.type == core.CATCLUST_VALUE_INSTANT
        moment = EPOCH + (elapsed + offset if is_instant else elapsed)
        moment = datetime.combine(moment, moment.time(), timezone(offset))
    if value.type == core.CATCLUST_VALUE_DATE:
        return moment.date()
    return moment.timetz() if value.type == core.CATCLUST_VALUE_TIME else moment


cdef list flattened(const catclust_value *value):
    cdef object payload = None
    if value.type == core.CATCLUST_VALUE_NUMBER:
        payload = value.number
    elif value.type == core.CATCLUST_VALUE_TEXT:
        payload = str_of(cc_text(value.text, value.length))
    elif value.type == core.CATCLUST_VALUE_LIST:
        payload = [flattened(&value.items[i]) for i in range(value.length)]
    elif value.type != core.CATCLUST_VALUE_NULL:
        payload = value.integer
    return [<int>value.type, payload, value.nanoseconds]


cdef class Cell:
    """One value for the core, with the memory that reading it may need."""

    cdef catclust_value value
    cdef cc_scratch scratch
    cdef list kept

    def __dealloc__(self):
        cc_arena_free(self.scratch.arena)

    cdef cc_text text(self) except *:
        if self.value.type != core.CATCLUST_VALUE_TEXT:
            raise TypeError(f"Expected text, not {self.kept[0]!r}.")
        return cc_text(self.value.text, self.value.length)

    cdef int check(self) except -1:
        return check(&self.scratch.arena)


cdef Cell cell_of(object value):
    cdef Cell cell = Cell.__new__(Cell)
    cell.kept = [value]
    to_value(value, &cell.value, cell.kept)
    return cell


cdef int check(const cc_arena *arena) except -1:
    if arena.failed:
        raise MemoryError("catclust could not allocate its working memory.")
    return 0


cdef str spelt(object text, cc_spelling spelling):
    cell = cell_of(text)
    result = cc_spell(cell.text(), spelling, &cell.scratch)
    cell.check()
    return str_of(result)


def flatten(value):
    cell = cell_of(value)
    return flattened(&cell.value)


def tidy(text):
    return spelt(text, CC_TIDY)


def fold(text):
    return spelt(text, CC_FOLD)


def fold_words(text):
    return spelt(text, CC_FOLD_WORDS)


def case_may_matter(text):
    cell = cell_of(text)
    return cc_case_may_matter(cell.text())


def split(text, separator):
    kept, items = [], []
    cdef cc_text rest = text_of(text, kept), between = text_of(separator, kept)
    if not between.length:
        raise ValueError("A separator cannot be empty.")
    while rest.length >= 0:
        items.append(str_of(cc_next_item(&rest, between)))
    return items


def parse(text):
    cdef int64_t zone = CC_NO_ZONE
    kept = []
    value = cc_parse(text_of(text, kept), &zone)
    return from_parsed(value, zone)


def parse_level(text):
    cdef int64_t zone = CC_NO_ZONE
    cell = cell_of(text)
    value = cc_parse_level(cell.text(), &zone, &cell.scratch)
    cell.check()
    return text if value.type == core.CATCLUST_VALUE_TEXT else from_parsed(value, zone)


def as_number(value, double offset=0):
    if isinstance(value, float):
        return <double>value - offset
    if isinstance(value, (tuple, frozenset, list, set, dict)):
        return None
    cell = cell_of(value)
    number = cc_distance_from(&cell.value, offset)
    return None if isnan(number) else number


def in_other_precision(numbers):
    twins = np.array(numbers, np.float64)
    cdef double[::1] view = twins
    for i in range(view.shape[0]):
        view[i] = cc_in_other_precision(view[i])
    return twins


def is_gap_word(value):
    kept = []
    return isinstance(value, str) and cc_is_gap_word(text_of(value, kept))


def as_presence(value):
    cell = cell_of(value)
    presence = cc_as_presence(&cell.value)
    return None if presence < 0 else presence


def is_tick(value):
    cell = cell_of(value)
    found = cc_is_tick(&cell.value, &cell.scratch)
    cell.check()
    return found


def read_tick(value):
    cell = cell_of(value)
    presence = cc_read_tick(&cell.value, &cell.scratch)
    cell.check()
    return value if presence < 0 else presence


cdef class Levels:
    cdef cc_levels levels
    cdef cc_arena arena

    def __init__(self, rule):
        self.levels.rule = <cc_text_rule><int>TEXT_RULES.index(rule)

    def __dealloc__(self):
        cc_arena_free(self.arena)

    def add(self, levels, int32_t first_code):
        cdef catclust_value value
        cdef int32_t code = first_code
        kept = []
        for level in levels:
            to_value(level, &value, kept)
            if value.type != core.CATCLUST_VALUE_NULL:
                cc_levels_add(&self.levels, &value, code, &self.arena)
            code += 1
        check(&self.arena)

    def copy(self):
        cdef Levels other = Levels.__new__(Levels)
        other.levels = cc_levels_copy(&self.levels, &other.arena)
        check(&other.arena)
        return other

    def find(self, value):
        cell = cell_of(value)
        code = cc_levels_find(&self.levels, &cell.value, &cell.scratch)
        cell.check()
        return code

    def find_number(self, value):
        cell = cell_of(value)
        return cc_levels_find_number(&self.levels, &cell.value)

    def numbers(self):
        cdef double number = 0
        codes = {}
        for slot in range(self.levels.n_slots):
            code = cc_levels_number_at(&self.levels, slot, &number)
            if code:
                codes[number] = code
        return codes


cdef class Gaps:
    cdef cc_gaps gaps
    cdef cc_arena arena

    def __init__(self, missing_values):
        cell = cell_of(tuple(missing_values))
        self.gaps = cc_gaps_of(cell.value.items, cell.value.length, &self.arena)
        check(&self.arena)

    def __dealloc__(self):
        cc_arena_free(self.arena)

    def __contains__(self, value):
        cell = cell_of(value)
        found = cc_is_listed(&self.gaps, &cell.value, &cell.scratch)
        cell.check()
        return found

    def ranges(self, unit):
        wanted = <cc_unit><int>UNITS.index(unit.partition("[")[0])
        return [
            (self.gaps.ranges[i].low, self.gaps.ranges[i].high)
            for i in range(self.gaps.n_ranges)
            if cc_units_agree(self.gaps.ranges[i].unit, wanted)
        ]
