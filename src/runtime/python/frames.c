#include "runtime/python/frames.h"

#include "base/clock.h"

/* From 3.12, frames of this owner or a later one only mark where C code entered the interpreter. */
#define OWNED_BY_C_STACK 3
#define LINKS_MAX ((size_t)2 * STACK_DEPTH_MAX) /* each frame may have such a marker */

/*
 * In a loop of the shortest calls, up to a quarter of all reads are torn in one and the same way,
 * and a dozen such in a row can occur; but only half as many that also end in the same frame.
 * Earlier stacks are no guide: a thread that seemed calm may only have been waiting for a CPU.
 */
#define READS_IF_CALM 12 /* if no call begins or ends among them */
#define READS_IF_RESTLESS 24
#define READS_FOR_A_ROOT 8 /* if they run out short of those, only the root is certain */
#define READS_MAX 40

/*
 * In a recursion of generators few reads get to the root, and before 3.12 a generator can pass for
 * one. So there are further reads, of which only those count that end where the last stack did.
 */
#define READS_TO_KNOWN_ROOT 160

struct link {
    uint64_t address;
    const struct frame *frame; /* the cache's */
};

/* One read of a thread's frames, innermost first. */
struct chain {
    ARRAY(struct link) links;
    bool whole; /* false if it ends at a limit, and not at the root */
};

void py_frames_init(struct py_frames *frames, struct py_objects *objects)
{
    frames->objects = objects;
    frames->codes = (struct py_codes){0};
    batch_init(&frames->batch, objects->reader.memory);
    reader_init(&frames->batched, &frames->batch.memory);
}

void py_frames_deinit(struct py_frames *frames)
{
    reader_deinit(&frames->batched);
    py_codes_deinit(&frames->codes);
}

uint64_t py_current_frame(struct reader *reader, const struct py_layout *layout, uint64_t state)
{
    uint64_t frame = peek64(reader, state + layout->thread_frame);
    bool by_cframe = layout->minor == 11 || layout->minor == 12;
    return by_cframe ? peek64(reader, frame + layout->cframe_frame) : frame;
}

/* Counts bytes from the start of the bytecode. */
static int64_t instruction_offset(struct py_frames *frames, struct reader *reader, uint64_t frame,
                                  uint64_t code)
{
    const struct py_layout *layout = &frames->objects->layout;
    if (layout->minor <= 10)
        return (int64_t)peek_offset(reader, frame + layout->frame_instruction) *
               (layout->minor == 10 ? 2 : 1);
    uint64_t bytecode = code + layout->code_bytecode;
    uint32_t copy = layout->code_copies ? peek32(reader, frame + layout->frame_copy) : 0;
    if (copy) { /* a count, and then a pointer for each */
        struct reader *live = &frames->objects->reader;
        bytecode = peek64(live, peek64(live, code + layout->code_copies) + WORD + copy * WORD);
    }
    return (int64_t)(peek64(reader, frame + layout->frame_instruction) - bytecode);
}

/* False if the frame at `address` makes no sense. */
static bool add_link(struct py_frames *frames, struct reader *reader, uint64_t address,
                     struct chain *chain)
{
    uint64_t object = py_untagged(peek64(reader, address + frames->objects->layout.frame_code));
    struct py_code *code = py_code_at(&frames->codes, frames->objects, object);
    if (!code || py_code_is_shim(code))
        return code != NULL;
    const struct frame *frame =
        py_code_frame(code, instruction_offset(frames, reader, address, object));
    if (frame)
        array_push(&chain->links, (struct link){address, frame});
    return frame != NULL;
}

/* Reads up to `depth` frames. False if it met nonsense, and then the chain has what came before. */
static bool read_chain(struct py_frames *frames, struct reader *reader, uint64_t state,
                       size_t depth, struct chain *chain)
{
    const struct py_layout *layout = &frames->objects->layout;
    chain->links.count = 0;
    chain->whole = false;
    bool is_marker = false;
    uint64_t address = py_current_frame(reader, layout, state);
    for (size_t i = 0; address && i < LINKS_MAX && chain->links.count < depth; i++) {
        is_marker =
            layout->frame_owner && peek8(reader, address + layout->frame_owner) >= OWNED_BY_C_STACK;
        if (!is_marker && !add_link(frames, reader, address, chain))
            return false;
        address = peek64(reader, address + layout->frame_previous);
    }
    chain->whole = !address;
    /* A generator that has just yielded has no caller, and would pass for the root. */
    return address || is_marker || !layout->frame_owner;
}

void py_push_frame(struct stack_builder *builder, const struct frame *frame, bool certain)
{
    struct frame marked = *frame;
    marked.approximate = true;
    if (certain)
        stack_builder_push(builder, frame);
    else
        stack_builder_add(builder, &marked);
}

static const struct stack *stack_of(const struct chain *chain, size_t certain)
{
    if (!chain->links.count)
        return NULL;
    struct stack_builder builder = {0};
    for (size_t i = 0; i < chain->links.count; i++)
        py_push_frame(&builder, chain->links.items[i].frame, chain->links.count - i <= certain);
    if (!chain->whole)
        stack_builder_truncate(&builder, "the next Python frame cannot be read");
    return stack_builder_finish(&builder);
}

static void start_reading(struct py_frames *frames)
{
    reader_forget(&frames->objects->reader);
    py_codes_age(&frames->codes, clock_now());
}

const struct frame *py_top_frame(struct py_frames *frames, uint64_t state, uint64_t *address)
{
    start_reading(frames);
    struct chain chain = {0};
    read_chain(frames, &frames->objects->reader, state, 1, &chain);
    struct link top = chain.links.count ? chain.links.items[0] : (struct link){0};
    array_free(&chain.links);
    *address = top.address;
    return top.frame;
}

const struct stack *py_stack_at_rest(struct py_frames *frames, uint64_t state)
{
    start_reading(frames);
    struct chain chain = {0};
    read_chain(frames, &frames->objects->reader, state, STACK_DEPTH_MAX + 1, &chain);
    const struct stack *stack = stack_of(&chain, chain.links.count);
    array_free(&chain.links);
    return stack;
}

/*
 * How many frames from the root two reads share. The last of them may have moved to another line.
 */
static size_t common_root(const struct chain *a, const struct chain *b)
{
    size_t shared = 0;
    while (shared < MIN(a->links.count, b->links.count)) {
        const struct link *one = array_last(&a->links) - shared;
        const struct link *other = array_last(&b->links) - shared;
        if (one->address != other->address || one->frame->name != other->frame->name)
            break;
        shared++;
        if (one->frame != other->frame)
            break;
    }
    return shared;
}

static uint64_t root_of(const struct chain *chain)
{
    return chain->links.count ? array_last(&chain->links)->address : 0;
}

const struct stack *py_stack_running(struct py_frames *frames, uint64_t state, struct py_pace *pace)
{
    start_reading(frames);
    struct chain first = {0};
    struct chain next = {0};
    size_t agreeing = 0;
    size_t certain = 0;
    size_t wanted = READS_IF_CALM;
    for (size_t reads = 0; reads < READS_TO_KNOWN_ROOT && agreeing < wanted; reads++) {
        batch_fetch(&frames->batch, &pace->plan);
        reader_forget(&frames->batched);
        if (!read_chain(frames, &frames->batched, state, STACK_DEPTH_MAX + 1, &next) ||
            (reads >= READS_MAX && root_of(&next) != pace->root))
            continue;
        size_t shared = common_root(&first, &next);
        if (agreeing && shared < MAX(first.links.count, next.links.count))
            wanted = READS_IF_RESTLESS;
        if (shared) {
            certain = MIN(certain, shared);
            agreeing++;
        } else { /* start again from this one */
            struct chain spare = first;
            first = next;
            next = spare;
            certain = first.links.count;
            agreeing = 1;
        }
    }
    certain = agreeing == wanted ? certain : 1;
    const struct stack *stack = agreeing >= READS_FOR_A_ROOT ? stack_of(&first, certain) : NULL;
    pace->root = stack ? root_of(&first) : pace->root;
    array_free(&first.links);
    array_free(&next.links);
    return stack;
}
