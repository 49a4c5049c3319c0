#include "runtime/hotspot/classes.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/hotspot/unexported.h"

#define ANCESTORS_MAX 64
#define FIELDS_MAX 65535 /* the class file format's limit */
#define NAME_SIZE 1024

static bool symbol_text(struct vm *vm, uint64_t symbol, char *text, size_t size)
{
    size_t length = MIN(peek16(&vm->reader, symbol + vm->at.symbol_length), size - 1);
    text[length] = '\0';
    /* Modified UTF-8 has no zero byte. */
    return length > 0 && peek(&vm->reader, symbol + vm->at.symbol_text, text, length) &&
           strlen(text) == length;
}

bool pool_text(struct vm *vm, uint64_t pool, uint32_t index, char *text, size_t size)
{
    if (index == 0 || index >= peek32(&vm->reader, pool + vm->at.pool_length))
        return false;
    return symbol_text(vm, peek64(&vm->reader, pool + vm->at.pool_size + index * WORD), text, size);
}

/* Classes made at run time have a slash and an address after their name. */
static const char *external_name(struct vm *vm, uint64_t address, char *name)
{
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    char *suffix = strrchr(name, '+');
    if (suffix && strncmp(suffix, "+0x", 3) == 0)
        *suffix = '/';
    uint64_t loader = peek64(&vm->reader, address + vm->at.class_loader_data);
    if (has(vm->at.loader_is_anonymous) && peek8(&vm->reader, loader + vm->at.loader_is_anonymous))
        return label_format("%s/0x%016" PRIx64, name, address);
    return label_from(name);
}

static struct java_class *decode_class(struct vm *vm, uint64_t address)
{
    struct reader *reader = &vm->reader;
    char name[NAME_SIZE];
    if (address % WORD ||
        !symbol_text(vm, peek64(reader, address + vm->at.class_name), name, sizeof name))
        return NULL;
    int32_t shape = (int32_t)peek32(reader, address + vm->at.class_shape);
    uint64_t pool = shape < 0 ? 0 : peek64(reader, address + vm->at.class_pool);
    if (shape < 0 ? name[0] != '[' : peek64(reader, pool + vm->at.pool_holder) != address)
        return NULL;

    struct java_class *class = NEW(struct java_class);
    class->address = address;
    class->name = external_name(vm, address, name);
    class->shape = shape;
    return class;
}

static void destroy_class(void *value)
{
    struct java_class *class = value;
    shared_release(class->name);
    shared_release(class->source);
    shared_release(class->module);
    array_each (field, &class->fields)
        shared_release(field->name);
    array_free(&class->fields);
    free(class);
}

void classes_forget(struct classes *classes)
{
    map_clear(&classes->by_address, destroy_class);
}

/* Garbled memory could make a class its own ancestor. */
static bool descends_from(const struct java_class *class, const struct java_class *ancestor)
{
    while (class && class != ancestor)
        class = class->super;
    return class != NULL;
}

struct java_class *classes_at(struct classes *classes, uint64_t address)
{
    struct vm *vm = classes->vm;
    struct java_class *first = NULL;
    struct java_class *child = NULL;
    for (unsigned depth = 0; address && depth < ANCESTORS_MAX; depth++) {
        struct java_class *known = map_get(&classes->by_address, address);
        struct java_class *class = known ? known : decode_class(vm, address);
        if (!child)
            first = class;
        else if (!descends_from(class, child))
            child->super = class;
        if (known || !class)
            break;
        map_put(&classes->by_address, address, class);
        child = class;
        address = peek64(&vm->reader, address + vm->at.class_super);
    }
    return first;
}

const struct java_class *class_ancestor(const struct java_class *class, const char *name)
{
    for (; class; class = class->super)
        if (strcmp(class->name, name) == 0)
            return class;
    return NULL;
}

struct field {
    uint32_t name, signature, access, offset;
};

static struct field next_recorded_field(struct packed *fields)
{
    struct field_record record;
    peek(&fields->vm->reader, fields->next, &record, sizeof record);
    fields->next += sizeof record;
    uint32_t offset = (uint32_t)record.offset_high << 16 | record.offset_low;
    return (struct field){record.name, record.signature, record.access,
                          offset >> FIELD_OFFSET_SHIFT};
}

static struct field next_packed_field(struct packed *fields)
{
    struct field field;
    field.name = packed_unsigned(fields);
    field.signature = packed_unsigned(fields);
    field.offset = packed_unsigned(fields);
    field.access = packed_unsigned(fields);
    for (uint32_t more = packed_unsigned(fields) & FIELD_FLAGS_WITH_A_VALUE; more; more &= more - 1)
        packed_unsigned(fields);
    return field;
}

/* Goes through the fields that a class declares. */
struct field_reader {
    struct packed next;
    uint64_t pool;
    uint32_t left;
    uint32_t injected; /* how many more the JVM has added for itself, where it says so */
};

static struct field_reader open_fields(struct vm *vm, const struct java_class *class)
{
    const struct layout *at = &vm->at;
    uint64_t array = peek64(&vm->reader, class->address + at->class_fields);
    struct field_reader fields = {
        .next = {vm, array + at->metadata_array_data},
        .pool = peek64(&vm->reader, class->address + at->class_pool),
    };
    if (class->shape < 0)
        return fields;
    if (has(at->class_field_count)) {
        fields.left = peek16(&vm->reader, class->address + at->class_field_count);
        return fields;
    }
    uint32_t count = packed_unsigned(&fields.next);
    fields.left = MIN(count, FIELDS_MAX);
    fields.injected = packed_unsigned(&fields.next);
    return fields;
}

/* Every field has a name, so one without ends a list that is garbled. */
static bool next_field(struct field_reader *fields, struct field *field, char name[NAME_SIZE])
{
    struct vm *vm = fields->next.vm;
    if (fields->left == 0)
        return false;
    fields->left--;
    *field = has(vm->at.class_field_count) ? next_recorded_field(&fields->next)
                                           : next_packed_field(&fields->next);
    return pool_text(vm, fields->pool, field->name, name, NAME_SIZE);
}

const field_list *class_fields(struct classes *classes, const struct java_class *class)
{
    if (class->listed)
        return &class->fields;
    struct java_class *own = map_get(&classes->by_address, class->address);
    struct field_reader fields = open_fields(classes->vm, class);
    struct field field;
    char name[NAME_SIZE];
    char type[2];
    while (next_field(&fields, &field, name) &&
           pool_text(classes->vm, fields.pool, field.signature, type, sizeof type))
        array_push(&own->fields, (struct declared_field){label_from(name), field.offset, type[0],
                                                         field.access & ACCESS_STATIC});
    own->listed = true;
    return &own->fields;
}

uint32_t class_field_offset(struct vm *vm, const struct java_class *class, const char *name)
{
    struct field_reader fields = open_fields(vm, class);
    struct field field;
    char text[NAME_SIZE];
    while (next_field(&fields, &field, text))
        if (!(field.access & ACCESS_STATIC) && strcmp(text, name) == 0)
            return field.offset;
    return 0;
}

/* Their names are not in the class's pool, but in the JVM's own table of symbols. */
uint32_t class_injected_offset(struct vm *vm, const struct java_class *class, const char *name)
{
    struct field_reader fields = open_fields(vm, class);
    for (uint32_t i = 0; i < fields.left + MIN(fields.injected, FIELDS_MAX) && fields.injected;
         i++) {
        struct field field = next_packed_field(&fields.next);
        char text[NAME_SIZE];
        if (i >= fields.left &&
            symbol_text(vm, peek64(&vm->reader, vm->at.vm_symbols + field.name * WORD), text,
                        sizeof text) &&
            strcmp(text, name) == 0)
            return field.offset;
    }
    return 0;
}
