#include "target/peers/holders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define INFO_MAX (1024 * 1024)
#define FIRST_PID_NAMESPACE 0xeffffffcU /* its inode, PROC_PID_INIT_INO */

/* htt may have inherited a pipe. The rest of its descriptors, by the thousand, lead into /proc. */
#define OWN_DESCRIPTORS 64

/* A query, and the process that was last found to answer it. */
struct seeker {
    struct peer_query *query;
    pid_t last_holder;
    struct seeker *next; /* for the same inode */
};

struct scan {
    struct map by_inode;
    struct seeker *by_path, *for_child; /* lists */
    struct map *open_sockets;
    bool denied;
};

/* `fd` is the descriptor's name in /proc, or NULL for a child. */
static void add_holder(struct seeker *seeker, pid_t pid, const char *fd)
{
    struct peer_answer *answer = &seeker->query->answer;
    if (seeker->last_holder == pid)
        return;
    seeker->last_holder = pid;
    if (answer->holder) {
        answer->others++;
        return;
    }
    answer->holder = pid;
    answer->holder_fd = fd ? (int)strtol(fd, NULL, 10) : -1;
}

static char *read_proc(pid_t pid, const char *folder, const char *name)
{
    struct error ignored;
    AUTO_FREE char *path =
        text_format("/proc/%d/%s%s", *folder ? process_live_thread(pid) : pid, folder, name);
    return file_read(AT_FDCWD, path, INFO_MAX, NULL, &ignored);
}

/* A descriptor's link has the mode in which it is open. */
static bool is_other_end(int folder, const char *fd, const struct call_object *pipe)
{
    struct stat link;
    return fstatat(folder, fd, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
           (link.st_mode & (pipe->writing ? S_IRUSR : S_IWUSR));
}

/* fdinfo lists a lock for every descriptor that keeps it, whichever process once took it. */
static bool keeps_lock(pid_t pid, const char *fd, const struct file_lock *wanted)
{
    AUTO_FREE char *info = read_proc(pid, "fdinfo/", fd);
    struct file_lock held;
    for (const char *line = info; line && (line = find_field(line, "lock:"));) {
        if (!parse_file_lock(line, &held))
            continue;
        held.device = wanted->device ? held.device : 0; /* the name and the inode must then do */
        if (file_lock_blocks(&held, wanted))
            return true;
    }
    return false;
}

/* Another mount namespace may spell the path to a locked file otherwise, but for its last part. */
static bool holds_by_path(pid_t pid, int folder, const char *fd, const char *link,
                          const struct call_object *object)
{
    if (object->kind == OBJECT_PIPE)
        return strcmp(link, object->path) == 0 && is_other_end(folder, fd, object);
    return strcmp(text_base_name(link), text_base_name(object->path)) == 0 &&
           keeps_lock(pid, fd, &object->lock);
}

static void visit_descriptor(struct scan *scan, pid_t pid, int folder, const char *fd)
{
    char link[PATH_MAX];
    ssize_t length = readlinkat(folder, fd, link, sizeof link - 1);
    scan->denied = scan->denied || (length < 0 && errno == EACCES);
    link[MAX(length, 0)] = '\0';
    uint64_t socket = link_inode(link, "socket");
    uint64_t inode = socket ? socket : link_inode(link, "pipe");
    if (socket && scan->open_sockets)
        map_put(scan->open_sockets, socket, scan);

    for (struct seeker *each = inode ? map_get(&scan->by_inode, inode) : NULL; each;
         each = each->next) {
        const struct call_object *object = &each->query->object;
        if (socket ? object->kind == OBJECT_SOCKET
                   : object->kind == OBJECT_PIPE && is_other_end(folder, fd, object))
            add_holder(each, pid, fd);
    }
    for (struct seeker *each = scan->by_path; each && *link == '/'; each = each->next)
        if (holds_by_path(pid, folder, fd, link, &each->query->object))
            add_holder(each, pid, fd);
}

static void visit_descriptors(struct scan *scan, pid_t pid, const atomic_bool *cancelled)
{
    AUTO_FREE char *path = text_format("/proc/%d/fd", process_live_thread(pid));
    DIR *folder = opendir(path);
    if (!folder) {
        scan->denied = scan->denied || errno != ENOENT;
        return;
    }
    size_t left = pid == getpid() ? OWN_DESCRIPTORS : SIZE_MAX;
    for (const struct dirent *entry; left-- && !*cancelled && (entry = readdir(folder));)
        if (*entry->d_name != '.')
            visit_descriptor(scan, pid, dirfd(folder), entry->d_name);
    closedir(folder);
}

static void visit_as_child(const struct scan *scan, pid_t pid)
{
    AUTO_FREE char *status = read_proc(pid, "", "status");
    int64_t parent = status ? parse_field(status, "PPid:") : -1;
    for (struct seeker *each = scan->for_child; each && status; each = each->next) {
        pid_t wanted = each->query->object.child;
        if (each->query->pid == parent &&
            (!wanted || wanted == pid || wanted == parse_inner_tid(status)))
            add_holder(each, pid, NULL);
    }
}

static void enlist(struct scan *scan, struct seeker *seeker)
{
    const struct call_object *object = &seeker->query->object;
    const struct peer_answer *answer = &seeker->query->answer;
    uint64_t inode = object->kind == OBJECT_SOCKET ? answer->far_inode : object->inode;
    bool lock_unsolved = object->kind == OBJECT_FILE_LOCK && object->lock.inode && !answer->holder;
    if (object->kind == OBJECT_CHILD) {
        seeker->next = scan->for_child;
        scan->for_child = seeker;
    } else if (inode) {
        seeker->next = map_get(&scan->by_inode, inode);
        map_put(&scan->by_inode, inode, seeker);
    } else if (object->path && (lock_unsolved || object->kind == OBJECT_PIPE)) {
        seeker->next = scan->by_path;
        scan->by_path = seeker;
    } else {
        seeker->query = NULL;
    }
}

static void visit_processes(struct scan *scan, const atomic_bool *cancelled)
{
    bool descriptors = scan->by_inode.count || scan->by_path || scan->open_sockets;
    DIR *proc = descriptors || scan->for_child ? opendir("/proc") : NULL;
    int64_t pid;
    for (const struct dirent *entry; proc && !*cancelled && (entry = readdir(proc));) {
        if (!text_to_integer(entry->d_name, 1, INT32_MAX, &pid))
            continue;
        if (descriptors)
            visit_descriptors(scan, (pid_t)pid, cancelled);
        if (scan->for_child)
            visit_as_child(scan, (pid_t)pid);
    }
    if (proc)
        closedir(proc);
}

static bool sees_every_process(void)
{
    struct stat namespace;
    return stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino == FIRST_PID_NAMESPACE;
}

bool peers_find_holders(peer_query_list *queries, struct map *open_sockets,
                        const atomic_bool *cancelled)
{
    bool whole_machine = open_sockets && geteuid() == 0 && sees_every_process();
    struct scan scan = {.open_sockets = whole_machine ? open_sockets : NULL};
    AUTO_FREE struct seeker *seekers = alloc_zeroed(queries->count + 1, sizeof *seekers);
    for (size_t i = 0; i < queries->count; i++) {
        seekers[i].query = &queries->items[i];
        enlist(&scan, &seekers[i]);
    }
    visit_processes(&scan, cancelled);
    for (size_t i = 0; i < queries->count; i++)
        if (seekers[i].query && seekers[i].query->object.kind != OBJECT_CHILD)
            seekers[i].query->answer.denied = scan.denied && !seekers[i].query->answer.holder;
    map_clear(&scan.by_inode, NULL);
    return whole_machine && !*cancelled;
}

bool peer_still_has_pipe(const struct peer_query *query)
{
    const struct peer_answer *answer = &query->answer;
    AUTO_FREE char *path = text_format("/proc/%d/fd/%d", answer->holder, answer->holder_fd);
    char link[PATH_MAX];
    ssize_t length = readlink(path, link, sizeof link - 1);
    link[MAX(length, 0)] = '\0';
    return query->object.path ? strcmp(link, query->object.path) == 0
                              : link_inode(link, "pipe") == query->object.inode;
}
