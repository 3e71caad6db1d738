"""Conversions between the library's types and the contract's messages."""
