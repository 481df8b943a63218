#include "complete.h"
#include "framework.h"
#include "manual.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_EXCEEDED };

/* A closed standard descriptor would be taken by the next file, which messages would then spoil. */
static void fill_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static etwl_status run_command(cli_call *call, char **arguments, size_t count) {
    CLI_TRY(cli_parse(call, arguments, count));
    if (call->state->wants_help) {
        cli_print_command_help(call->command, call->subject);
        return ETWL_OK;
    }
    cli_start_progress(call);
    etwl_status status = cli_open_output(call);
    if (status == ETWL_OK)
        status = call->command->run(call);
    status = cli_close_output(call, status);
    etwl_trace_close(call->trace);
    cli_hide_progress(call);
    return status;
}

static etwl_status dispatch(cli_call *call, char **arguments, size_t count) {
    const char *first = arguments[0];
    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0) {
        printf("etwlens %s\n", etwl_version());
        return ETWL_OK;
    }
    if (strcmp(first, "--complete") == 0) {
        cli_complete(arguments + 1, count - 1);
        return ETWL_OK;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0)
        first = "help";
    CLI_TRY(cli_choose_command(call, first));
    return run_command(call, arguments + 1, count - 1);
}

static int exit_status(cli_call *call, etwl_status status) {
    if (status == ETWL_OK && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        status = cli_fail(call, ETWL_ERROR_IO, "cannot write the output: %s", strerror(errno));
    if (status == ETWL_OK)
        return call->is_exceeded ? EXIT_EXCEEDED : EXIT_DONE;
    cli_say(call, "%s", call->state->is_out_of_memory ? "out of memory" : call->error->message);
    if (status != ETWL_ERROR_ARGUMENT || call->state->is_out_of_memory)
        return EXIT_FAILED;
    fprintf(stderr, "Try 'etwlens %s%s%s%s--help'.\n", call->command ? call->command->name : "",
            call->command ? " " : "", call->subject ? call->subject->name : "",
            call->subject ? " " : "");
    return EXIT_USAGE;
}

/* A link to the program, with or without ".exe", stands for the command of its name. */
static bool is_called(const char *path, const char *command) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    size_t size = strlen(command);
    return strncasecmp(name, command, size) == 0 &&
           (!name[size] || strcasecmp(name + size, ".exe") == 0);
}

/* Left alone, glibc comes to keep large arrays in its heap, where each growth leaves a hole. */
static void keep_large_arrays_mapped(void) {
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
#endif
}

int main(int argc, char **argv) {
    fill_standard_descriptors();
    keep_large_arrays_mapped();
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    /* Both become failed writes, which are handled like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    static char tracerpt[] = "tracerpt";
    int first = argc && is_called(argv[0], tracerpt) ? 0 : 1;
    if (first == 0)
        argv[0] = tracerpt;
    if (argc <= first) {
        cli_print_overview(stderr);
        return EXIT_USAGE;
    }
    etwl_error error = {0};
    struct cli_state state = {0};
    cli_call call = {.error = &error, .state = &state};
    int status = exit_status(&call, dispatch(&call, argv + first, (size_t)(argc - first)));
    cli_release(&call);
    return status;
}
