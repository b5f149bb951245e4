/* The thread that takes snapshots: at intervals, and when a signal is about to end the process. */
#pragma once

/* Starts it, unless it runs. */
void snapshot_thread_start(void);

/* With --rescue, has SIGTERM and SIGINT take a snapshot first, unless the program handles them. */
void snapshot_thread_catch_signals(void);

/* Ends the process by the signal that was caught, if there is one. */
void snapshot_thread_raise_caught(void);
