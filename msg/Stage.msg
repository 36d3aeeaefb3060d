# What one stage of answering cost.

string name  # plan, select, keyframes or answer
float64 duration_s
int64 tokens
