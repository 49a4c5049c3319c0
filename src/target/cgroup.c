#include "target/cgroup.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "target/proc_text.h"

#define MOUNTS_MAX (16 * 1024 * 1024)

static bool lists_cpu(const char *controllers)
{
    AUTO_FREE char *enclosed = text_format(",%s,", controllers);
    return strstr(enclosed, ",cpu,") != NULL;
}

/* Lines are "ID:CONTROLLERS:PATH". On a machine with both versions, v1 has the controller. */
static const char *find_group(char *groups, bool *v1)
{
    const char *unified = NULL;
    for (char *line; (line = strsep(&groups, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        *v1 = line && lists_cpu(controllers);
        if (*v1)
            return line;
        if (line && !*controllers)
            unified = line;
    }
    return unified;
}

/* "ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE SOURCE CONTROLLERS" */
static char *folder_in_mount(char *line, const char *group, bool v1, size_t *mount_length)
{
    const char *kind = strstr(line, v1 ? " - cgroup " : " - cgroup2 ");
    if (!kind || (v1 && !lists_cpu(strrchr(kind, ' ') + 1)))
        return NULL;
    for (int i = 0; i < 3; i++)
        strsep(&line, " ");
    const char *root = strsep(&line, " ");
    const char *point = strsep(&line, " ");
    if (!point || !text_starts_with(group, root))
        return NULL;
    const char *below = strcmp(root, "/") == 0 ? group : group + strlen(root);
    if (*below && *below != '/')
        return NULL;
    *mount_length = strlen(point);
    return text_format("%s%s", point, below);
}

char *cgroup_locate(const char *groups, const char *mounts, size_t *mount_length)
{
    AUTO_FREE char *group_lines = text_copy(groups);
    AUTO_FREE char *mount_lines = text_copy(mounts);
    bool v1 = false;
    const char *group = find_group(group_lines, &v1);
    if (!group || strstr(group, "/..")) /* outside htt's cgroup namespace */
        return NULL;
    char *folder = NULL;
    char *rest = mount_lines;
    for (char *line; !folder && (line = strsep(&rest, "\n"));)
        folder = folder_in_mount(line, group, v1, mount_length);
    return folder;
}

static char *read_in(const char *folder, const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    struct error ignored;
    char *text = file_read(AT_FDCWD, path, 4096, NULL, &ignored);
    return text ? text : text_copy("");
}

/* v2 has "QUOTA PERIOD" in one file and v1 has two. No limit is "max" or -1. */
static double read_quota(const char *folder)
{
    AUTO_FREE char *v2 = read_in(folder, "cpu.max");
    AUTO_FREE char *v1_quota = *v2 ? NULL : read_in(folder, "cpu.cfs_quota_us");
    int64_t quota = parse_field(v1_quota ? v1_quota : v2, "");
    if (quota <= 0)
        return INFINITY;
    AUTO_FREE char *v1_period = v1_quota ? read_in(folder, "cpu.cfs_period_us") : NULL;
    int64_t period = parse_field(v1_period ? v1_period : v2 + strcspn(v2, " "), "");
    return period > 0 ? 100.0 * (double)quota / (double)period : (double)INFINITY;
}

char *cgroup_tightest(const char *folder, size_t mount_length)
{
    AUTO_FREE char *path = text_copy(folder);
    char *tightest = NULL;
    double lowest = INFINITY;
    for (char *end = path + strlen(path); end && end >= path + mount_length;
         end = strrchr(path, '/')) {
        *end = '\0';
        double quota = read_quota(path);
        if (quota < lowest) {
            lowest = quota;
            free(tightest);
            tightest = text_copy(path);
        }
    }
    return tightest;
}

char *cgroup_find_limit(const struct process *process)
{
    struct error ignored;
    AUTO_FREE char *groups = process_read_file(process, "cgroup", NULL);
    AUTO_FREE char *mounts =
        file_read(AT_FDCWD, "/proc/self/mountinfo", MOUNTS_MAX, NULL, &ignored);
    size_t mount_length = 0;
    AUTO_FREE char *folder = groups && mounts ? cgroup_locate(groups, mounts, &mount_length) : NULL;
    return folder ? cgroup_tightest(folder, mount_length) : NULL;
}

bool cgroup_read_limit(const char *folder, struct cgroup_limit *limit)
{
    AUTO_FREE char *stat = read_in(folder, "cpu.stat");
    limit->quota = read_quota(folder);
    limit->periods = parse_field(stat, "nr_periods ");
    limit->throttled_periods = parse_field(stat, "nr_throttled ");
    return isfinite(limit->quota) && limit->periods >= 0;
}
