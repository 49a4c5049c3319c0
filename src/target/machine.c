#include "target/machine.h"

#include <libproc2/meminfo.h>
#include <libproc2/misc.h>
#include <libproc2/pids.h>
#include <libproc2/stat.h>
#include <math.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "target/proc_text.h"

struct machine {
    struct stat_info *stat;
    struct meminfo_info *memory;
    struct pids_info *pids;
    int64_t listed_at;
    long cpus;
};

enum column {
    PID,
    STATE,
    FLAGS,
    USER,
    COMMAND,
    ARGUMENTS,
    THREADS,
    TICKS,
    RESIDENT_KIB,
    COLUMN_COUNT,
};

struct machine *machine_create(void)
{
    struct machine *machine = NEW(struct machine);
    procps_stat_new(&machine->stat);
    procps_meminfo_new(&machine->memory);
    machine->cpus = procps_cpu_count();
    return machine;
}

void machine_destroy(struct machine *machine)
{
    procps_stat_unref(&machine->stat);
    procps_meminfo_unref(&machine->memory);
    procps_pids_unref(&machine->pids);
    free(machine);
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : (double)NAN;
}

void machine_read_load(struct machine *machine, struct machine_load *load)
{
    enum stat_item stat_items[] = {STAT_TIC_SUM_DELTA_BUSY, STAT_TIC_SUM_DELTA_TOTAL,
                                   STAT_SYS_PROC_RUNNING};
    enum meminfo_item memory_items[] = {MEMINFO_MEM_USED, MEMINFO_MEM_TOTAL};
    *load = (struct machine_load){.cpu = NAN, .load = NAN, .memory = NAN};
    procps_loadavg(&load->load, NULL, NULL);

    struct stat_stack *stat = procps_stat_select(machine->stat, stat_items, COUNT_OF(stat_items));
    if (stat) {
        load->cpu =
            percent((double)stat->head[0].result.sl_int, (double)stat->head[1].result.sl_int);
        load->crowded = (long)stat->head[2].result.ul_int > machine->cpus;
    }
    struct meminfo_stack *memory =
        procps_meminfo_select(machine->memory, memory_items, COUNT_OF(memory_items));
    if (memory)
        load->memory =
            percent((double)memory->head[0].result.ul_int, (double)memory->head[1].result.ul_int);
}

static bool is_watchable(const struct pids_result *row)
{
    bool dead = row[STATE].result.s_ch == 'Z' && row[THREADS].result.s_int <= 1;
    return !dead && !(row[FLAGS].result.ul_int & KERNEL_THREAD_FLAG) &&
           row[PID].result.s_int != getpid();
}

static struct pids_fetch *fetch_processes(struct machine *machine)
{
    enum pids_item items[COLUMN_COUNT] = {
        [PID] = PIDS_ID_PID,    [STATE] = PIDS_STATE,          [FLAGS] = PIDS_FLAGS,
        [USER] = PIDS_ID_EUSER, [COMMAND] = PIDS_CMD,          [ARGUMENTS] = PIDS_CMDLINE_V,
        [THREADS] = PIDS_NLWP,  [TICKS] = PIDS_TICS_ALL_DELTA, [RESIDENT_KIB] = PIDS_VM_RSS,
    };
    if (!machine->pids && procps_pids_new(&machine->pids, items, COLUMN_COUNT) < 0)
        return NULL;
    return procps_pids_reap(machine->pids, PIDS_FETCH_TASKS_ONLY);
}

bool machine_list_processes(struct machine *machine,
                            void (*visit)(void *context, const struct listed_process *process),
                            void *context, struct error *error)
{
    static char *const no_arguments[] = {NULL};
    struct pids_fetch *fetched = fetch_processes(machine);
    if (!fetched) {
        error_set(error, ERROR_FAILED, "cannot list the processes");
        return error_suggest(error, "check that /proc is mounted");
    }
    int64_t now = clock_now();
    double ticks = machine->listed_at
                       ? (double)(now - machine->listed_at) * (double)procps_hertz_get() / SECOND
                       : 0;
    machine->listed_at = now;

    for (int i = 0; i < fetched->counts->total; i++) {
        const struct pids_result *row = fetched->stacks[i]->head;
        struct listed_process process = {
            .pid = row[PID].result.s_int,
            .user = row[USER].result.str,
            .command = row[COMMAND].result.str,
            .arguments = row[ARGUMENTS].result.strv ? row[ARGUMENTS].result.strv : no_arguments,
            .threads = (unsigned)row[THREADS].result.s_int,
            .cpu = percent(row[TICKS].result.u_int, ticks),
            .resident = (double)row[RESIDENT_KIB].result.ul_int * 1024,
        };
        if (is_watchable(row))
            visit(context, &process);
    }
    return true;
}
