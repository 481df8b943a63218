#include "manual.h"
#include "tracerpt_flags.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DUMP, SUMMARY, OUTPUTS };

typedef struct output {
    const char *label, *export;
    const char *path; /* or NULL */
    etwl_sink *sink;
} output;

static bool is_same_file(const char *path, const char *other) {
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool is_standard_output(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static etwl_status open_output(cli_call *call, const cli_tracerpt *request, output *to) {
    /* With two outputs, a reader that leaves costs the other one, which is a failure. */
    if (is_standard_output(to->path))
        return request->dump && request->summary
                   ? etwl_sink_open_fd(STDOUT_FILENO, &to->sink, call->error)
                   : cli_open_standard_sink(call, &to->sink);
    /* In "-summary a.etl b.etl" the first trace is taken for the output. */
    const char *extension = strrchr(to->path, '.');
    bool is_input =
        extension && strcasecmp(extension, ".etl") == 0 && is_same_file(to->path, to->path);
    for (size_t i = 0; i < request->file_count; i++)
        is_input |= is_same_file(to->path, request->files[i]);
    for (size_t i = 0; cli_nth_value(call, "schemas", i); i++)
        is_input |= is_same_file(to->path, cli_nth_value(call, "schemas", i));
    if (is_input)
        return cli_fail(call, ETWL_ERROR_IO, "%s: will not overwrite an input", to->path);
    if (!request->overwrites && is_same_file(to->path, to->path))
        return cli_fail(call, ETWL_ERROR_IO, "%s: exists; -y overwrites it", to->path);
    return etwl_sink_open_file(to->path, &to->sink, call->error);
}

/* Neither file appears until both are written. */
static etwl_status write_outputs(cli_call *call, const cli_tracerpt *request, output *outputs) {
    for (output *to = outputs; to < outputs + OUTPUTS; to++)
        if (to->path)
            CLI_TRY(open_output(call, request, to));
    CLI_TRY(cli_open_paths(call, request->files, request->file_count, &call->trace));
    for (output *to = outputs; to < outputs + OUTPUTS; to++) {
        const char *params[] = {
            request->is_utf16 ? "utf16=true" : "utf16=false",
            request->has_raw_time && to == &outputs[DUMP] ? "raw_time=true" : NULL, NULL};
        if (to->path)
            CLI_TRY(etwl_trace_export(call->trace, to->export, params, to->sink, call->error));
    }
    for (output *to = outputs; to < outputs + OUTPUTS; to++)
        if (to->path)
            CLI_TRY(etwl_sink_commit(to->sink, call->error));
    return ETWL_OK;
}

static void print_receipt(const cli_tracerpt *request, const output *outputs) {
    for (const output *to = outputs; to < outputs + OUTPUTS; to++)
        if (to->path && is_standard_output(to->path))
            return;
    printf("\nInput\n----------------\nFile(s):\n");
    for (size_t i = 0; i < request->file_count; i++)
        printf("     %s\n", request->files[i]);
    printf("\n100.00%%\n\nOutput\n----------------\n");
    for (const output *to = outputs; to < outputs + OUTPUTS; to++)
        if (to->path)
            printf("%-20s%s\n", to->label, to->path);
    printf("\nThe command completed successfully.\n");
}

static etwl_status run(cli_call *call) {
    cli_tracerpt request = {0};
    CLI_TRY(cli_parse_tracerpt(call, &request));
    if (request.wants_help) {
        cli_print_command_help(call->command, NULL);
        return ETWL_OK;
    }
    if (request.dump && request.summary &&
        (strcmp(request.dump, request.summary) == 0 || is_same_file(request.dump, request.summary)))
        return cli_fail(call, ETWL_ERROR_ARGUMENT, "-o and -summary name the same file");
    output outputs[OUTPUTS] = {
        {"DumpFile:", request.is_csv ? "tracerpt-csv" : "tracerpt-xml", request.dump},
        {"Summary:", "tracerpt-summary", request.summary}};
    etwl_status status = write_outputs(call, &request, outputs);
    for (output *to = outputs; to < outputs + OUTPUTS; to++)
        etwl_sink_close(to->sink);
    if (status == ETWL_OK)
        print_receipt(&request, outputs);
    return status;
}

const cli_command cli_command_tracerpt = {
    .name = "tracerpt",
    .operands = "TRACE... [FLAGS]",
    .summary = "The flags and files of Windows' tracerpt, for scripts that expect them",
    .description =
        "A link to etwlens that is named tracerpt runs this command. Flags ignore case, and start "
        "with - or /.\n"
        "-summary [FILE] writes totals and counts, by default to summary.txt. -o [FILE] writes "
        "every event, by default to dumpfile.xml; -of CSV|XML chooses its format, and -rts raw "
        "timestamps. With neither flag, both files are written. -y lets them replace existing "
        "files, and -en ANSI|Unicode chooses UTF-8 or UTF-16.\n"
        "-import FILE... gives manifests; -tmf, -tp, -pdb and -i give files or folders with "
        "schemas, separated by semicolons. -l, -lr and -gmt are accepted. Other flags are refused.",
    .examples = "etwlens tracerpt trace.etl -y -summary summary.txt\n"
                "etwlens tracerpt trace.etl -o events.csv -of CSV",
    .traits = CLI_PARSES_ITSELF,
    .run = run,
};
