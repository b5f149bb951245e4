/* gpuprof report: its command line. */
#pragma once

int report_main(int argc, char **argv);
