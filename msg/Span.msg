# A stretch of one recording session.

int64 session_id
builtin_interfaces/Time start
builtin_interfaces/Time end
