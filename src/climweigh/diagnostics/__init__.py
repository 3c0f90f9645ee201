"""From series to the numbers and fields that analyses compare."""
