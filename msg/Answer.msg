# What the memory says to a question.

uint8 UNKNOWN=0  # never sent
uint8 ANSWERED=1
uint8 NOT_SEEN=2
uint8 EMPTY_MEMORY=3
uint8 INVALID_REQUEST=4
uint8 BUSY=5
uint8 TIMEOUT=6
uint8 MODEL_ERROR=7
uint8 MEMORY_ERROR=8
uint8 CANCELLED=9
uint8 UNSUPPORTED=10  # the request is not of a kind that can be asked

uint8 status
string message  # the cause and the remedy, where something went wrong
string answer  # for a choice, the option's text
float64 confidence  # 0 to 1
Goal[] goals  # in the order asked
Evidence[] evidence
string plan  # how the question was understood, as JSON
bool degraded  # the MLLM failed, so the answer rests on embeddings alone
Span[] unsearched  # recorded, but not yet searched in full
Stage[] stages
