#include "target/machine.h"

#include <libproc2/misc.h>
#include <libproc2/pids.h>
#include <math.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "target/proc_text.h"
#include "target/procps.h"

struct machine {
    struct procps *procps;
    struct procps_reading previous;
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
    machine->procps = procps_create();
    machine->cpus = sysconf(_SC_NPROCESSORS_ONLN);
    return machine;
}

void machine_destroy(struct machine *machine)
{
    procps_destroy(machine->procps);
    procps_pids_unref(&machine->pids);
    free(machine);
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : (double)NAN;
}

void machine_read_load(struct machine *machine, struct machine_load *load)
{
    struct procps_reading now = {0};
    const struct procps_reading *before = &machine->previous;
    procps_read(machine->procps, &now);
    double ticks = now.all_ticks - before->all_ticks;
    *load = (struct machine_load){
        .cpu = percent(ticks - (now.idle_ticks - before->idle_ticks), ticks),
        .steal = percent(now.stolen_ticks - before->stolen_ticks, ticks),
        .cpus = machine->cpus > 0 ? (double)machine->cpus : (double)NAN,
        .memory = percent(now.memory_used, now.memory),
        .memory_total = now.memory > 0 ? now.memory * 1024 : (double)NAN,
        .swap = percent(now.swap_used, now.swap),
        .crowded = now.runnable > machine->cpus,
    };
    if (getloadavg(&load->load, 1) != 1)
        load->load = NAN;
    machine->previous = now;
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
