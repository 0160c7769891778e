"""One pipeline for tables in parts: survey, type, code, learn, score and predict."""
