#include "cli/usage.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "cli/option_table.h"

#define HELP_COLUMN 27

static void write_option_help(FILE *out, const struct option_row *row)
{
    if (row->heading)
        fprintf(out, "\n%s:\n", row->heading);
    int width = fprintf(out, "%c ", row->configurable ? '*' : ' ');
    width += row->letter ? fprintf(out, "-%c, ", row->letter) : fprintf(out, "    ");
    AUTO_FREE char *choices = row->choice ? option_choices(row, "|") : NULL;
    width += fprintf(out, "--%s", row->name);
    if (row->argument)
        width += fprintf(out, " %s", choices ? choices : row->argument);
    if (width >= HELP_COLUMN) {
        fputc('\n', out);
        width = 0;
    }
    fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", row->help);
}

void usage_write_help(FILE *out)
{
    fputs("Usage: htt [OPTION...]                      rank the machine's processes\n"
          "       htt [OPTION...] -p PID|NAME          watch a process\n"
          "       htt [OPTION...] -- COMMAND [ARG...]  start a command and watch it\n"
          "       htt -b [OPTION...] -p PID|NAME       print a report\n"
          "Shows which threads are hot, stuck or starved, in what code, and why.\n",
          out);
    for (const struct option_row *row = option_table; row->name; row++)
        write_option_help(out, row);
    fputs("\nDefaults are in brackets. For options marked *, set your own as 'name = value'\n"
          "in ~/.config/htt/config. Exit status: 0 done, 1 failed, 2 wrong usage.\n"
          "On screen, ? lists the keys. The manual: man htt\n",
          out);
}

static bool takes_process(const struct option_row *row)
{
    return row->field == offsetof(struct options, targets);
}

static bool takes_host(const struct option_row *row)
{
    return row->field == offsetof(struct options, hosts);
}

/* The arguments with which compgen lists an option's values; NULL if they cannot be listed. */
static char *bash_values(const struct option_row *row)
{
    if (row->choice) {
        AUTO_FREE char *choices = option_choices(row, " ");
        return text_format("-W '%s'", choices);
    }
    const char *values = row->kind == VALUE_PATH    ? "-f"
                         : row->kind == VALUE_LIMIT ? "-W all"
                         : takes_host(row)          ? "-A hostname"
                         : takes_process(row)       ? "-W \"$(cd /proc && printf '%s ' [0-9]*)\""
                                                    : NULL;
    return values ? text_copy(values) : NULL;
}

static void write_bash_case(FILE *out, const struct option_row *row)
{
    fprintf(out, "    --%s", row->name);
    if (row->letter)
        fprintf(out, " | -%c", row->letter);
    AUTO_FREE char *values = bash_values(row);
    if (values)
        fprintf(out, ") how=(%s) ;;\n", values);
    else
        fputs(") return ;;\n", out);
}

static void write_bash(FILE *out)
{
    fputs("# bash completion for htt\n"
          "_htt() {\n"
          "    local word=$2 previous=$3 how i\n"
          "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    for ((i = 1; i < COMP_CWORD - 1; i++)); do\n"
          "        [[ ${COMP_WORDS[i]} == -- ]] && previous=--output # a command's argument\n"
          "    done\n"
          "    case $previous in\n"
          "    --) how=(-c) ;;\n",
          out);
    for (const struct option_row *row = option_table; row->name; row++)
        if (row->argument)
            write_bash_case(out, row);
    fputs("    *) how=(-W '", out);
    for (const struct option_row *row = option_table; row->name; row++)
        fprintf(out, "--%s ", row->name);
    fputs("--') ;;\n"
          "    esac\n"
          "    mapfile -t COMPREPLY < <(compgen \"${how[@]}\" -- \"$word\")\n"
          "}\n"
          "complete -o filenames -F _htt htt\n",
          out);
}

static char *zsh_action(const struct option_row *row)
{
    if (row->choice) {
        AUTO_FREE char *choices = option_choices(row, " ");
        return text_format("(%s)", choices);
    }
    return text_copy(row->kind == VALUE_PATH    ? "_files"
                     : row->kind == VALUE_LIMIT ? "(all)"
                     : takes_host(row)          ? "_hosts"
                     : takes_process(row)       ? "_pids"
                                                : " ");
}

static void write_zsh_option(FILE *out, const struct option_row *row)
{
    fputs(row->kind == VALUE_LIST ? "    '*'" : "    ", out);
    if (row->letter)
        fprintf(out, "{-%c%s,", row->letter, row->argument ? "+" : "");
    fprintf(out, "--%s%s%s'[", row->name, row->argument ? "=" : "", row->letter ? "}" : "");
    for (const char *letter = row->help; *letter; letter++) {
        if (*letter == '\'')
            fputs("'\\''", out);
        else
            fputc(*letter, out);
    }
    AUTO_FREE char *action = zsh_action(row);
    if (row->argument)
        fprintf(out, "]:%s:%s' \\\n", row->argument, action);
    else
        fputs("]' \\\n", out);
}

static void write_zsh(FILE *out)
{
    fputs("#compdef htt\n_arguments -s -S \\\n", out);
    for (const struct option_row *row = option_table; row->name; row++)
        write_zsh_option(out, row);
    fputs("    '*::command:_normal'\n", out);
}

void usage_write_completions(FILE *out, enum shell shell)
{
    (shell == SHELL_ZSH ? write_zsh : write_bash)(out);
}
