/* A summary as one page of text. */
#include "base/text.h"
#include "report/summary/sheets.h"
#include "report/text/heap.h"
#include "report/text/machine.h"
#include "report/text/tasks.h"

#define ROWS 8
#define FINDINGS_LISTED 6

static void write_findings(FILE *out, const struct section *section)
{
    span_finding_list findings = span_findings(section->process);
    fputs(findings.count > 0 ? "\nFindings\n" : "\nNo findings.\n", out);
    for (size_t i = 0; i < MIN(findings.count, FINDINGS_LISTED); i++) {
        const struct span_finding *finding = findings.items[i];
        AUTO_FREE char *when = describe_when(section->process, finding);
        fprintf(out, "  - %s\n    %s%s\n", finding->sentence, when,
                finding_is_new(section, finding) ? "; not in the baseline" : "");
    }
    if (findings.count > FINDINGS_LISTED)
        fprintf(out, "  and %zu more\n", findings.count - FINDINGS_LISTED);
    array_free(&findings);
}

/* Frees the lines. */
static void write_paragraph(FILE *out, const char *lead_in, note_list lines)
{
    if (lines.count > 0)
        fputc('\n', out);
    array_each (line, &lines)
        fprintf(out, "%s%s\n", lead_in, *line);
    note_list_free(&lines);
}

static void write_title(FILE *out, const char *lead_in, const struct span_process *process)
{
    const struct interval *last = process->last;
    AUTO_FREE char *name = text_format("%s (%d) on %s", last->name, last->pid, last->host);
    AUTO_FREE char *printable = text_printable(name);
    AUTO_FREE char *span = describe_span(process);
    fprintf(out, "%s %s\n  %s\n", lead_in, printable, span);
}

static void write_section(FILE *out, const struct section *section)
{
    write_title(out, "Summary of", section->process);
    if (section->before)
        write_title(out, "Baseline:", section->before);
    write_findings(out, section);

    sheet_list sheets = section_sheets(section, ROWS);
    array_each (sheet, &sheets) {
        fprintf(out, "\n%s\n", sheet->title);
        sheet_write(sheet, out, "  ", "  ");
    }
    sheet_list_free(&sheets);
    write_paragraph(out, "", describe_jvm(section->process));
    struct page last = {out, section->process->last, section->summary->settings, {0}};
    page_write_tasks(&last);
    page_write_census(&last);
    write_paragraph(out, "Note: ", section_notes(section));
}

void summary_write_text(FILE *out, const struct summary *summary)
{
    if (summary->span->machine)
        text_write_machine(&(struct page){out, summary->span->machine, summary->settings, {0}});
    array_each (process, &summary->span->processes) {
        struct section section = section_of(summary, *process);
        if (process > summary->span->processes.items)
            fputc('\n', out);
        write_section(out, &section);
    }
}
