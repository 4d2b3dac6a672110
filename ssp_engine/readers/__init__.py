"""Files and frames in, blocks of coded baskets out. docs/input.md describes what is read, and how."""

from ssp_engine.input_options import InputOptions
from ssp_engine.readers.inputs import Input, open_input
from ssp_engine.readers.reading import read_input
from ssp_engine.readers.summary import describe_reading

__all__ = ["Input", "InputOptions", "describe_reading", "open_input", "read_input"]
