"""The uncertain inputs, their draws, and the calendar that every plan is laid out on."""
