/* Loaded classes: their names, their ancestry and where their fields lie. */
#pragma once

#include "base/array.h"
#include "base/label.h"
#include "runtime/hotspot/vm.h"

/* A field that a class declares. A static one lies in the class's mirror. */
struct declared_field {
    const char *name; /* a label */
    uint32_t offset;
    char type; /* how its signature starts: 'I', 'J', 'L', '['... */
    bool is_static;
};

typedef ARRAY(struct declared_field) field_list;

static inline bool field_is_reference(const struct declared_field *field)
{
    return field->type == 'L' || field->type == '[';
}

struct java_class {
    uint64_t address;               /* of the Klass */
    const char *name;               /* a label, as Class.getName() spells it */
    const struct java_class *super; /* the chain always ends */
    int32_t shape; /* the layout helper: an instance's size, or negative for an array */

    /* For methods.c, which fills them in when a frame first needs them. */
    bool placed;
    const char *source, *module;

    bool listed; /* whether class_fields() has filled in `fields` */
    field_list fields;
};

struct classes {
    struct vm *vm;
    struct map by_address;
};

/* Frees every java_class, as is needed once the JVM has unloaded any. */
void classes_forget(struct classes *classes);

/* NULL if there is no class at that address. */
struct java_class *classes_at(struct classes *classes, uint64_t address);

/* The class itself or the superclass that has this name; NULL if none has. `class` may be NULL. */
const struct java_class *class_ancestor(const struct java_class *class, const char *name);

/* The fields that this very class declares. They are read once, and last as long as the class. */
const field_list *class_fields(struct classes *classes, const struct java_class *class);

/* The offset of an instance field that this very class declares; 0 if it declares none such. */
uint32_t class_field_offset(struct vm *vm, const struct java_class *class, const char *name);

/* The same for a field that the JVM added to the class, from JDK 21 on. */
uint32_t class_injected_offset(struct vm *vm, const struct java_class *class, const char *name);

/* A name from a constant pool. False if that entry holds none. */
bool pool_text(struct vm *vm, uint64_t pool, uint32_t index, char *text, size_t size);
