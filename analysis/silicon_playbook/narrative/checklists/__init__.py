"""The checklists' sentences: one for each fact, and what the scores, risks and rules of thumb come to."""
