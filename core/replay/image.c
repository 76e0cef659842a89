#include "replay/image.h"

#include <elf.h>
#include <inttypes.h>
#include <npuprof/bytes.h>

/* A kernel's section of attributes holds items of a u16 type, a u16 length and a body. */
#define ATTRIBUTES_PREFIX ".ascend.meta."
enum {
    ATTRIBUTE_HEAD_SIZE = 4,
    ATTRIBUTE_VECTOR_KIND = 12,
    VECTOR_KIND_SIMT = 3,
    VECTOR_KIND_SIMD_AND_SIMT = 4,
};

typedef struct {
    const char *bytes;
    size_t size;
} Span;

typedef struct {
    Elf64_Shdr header;
    Span contents;
} Section;

/* Empty unless it lies wholly inside. */
static Span part_of(Span whole, uint64_t offset, uint64_t size)
{
    if (!size || offset > whole.size || size > whole.size - offset)
        return (Span){0};
    return (Span){whole.bytes + offset, size};
}

static const char *string_at(Span strings, uint64_t offset)
{
    bool ends = offset < strings.size && memchr(strings.bytes + offset, 0, strings.size - offset);
    return ends ? strings.bytes + offset : "";
}

static bool read_header(GBytes *image, Span *file, Elf64_Ehdr *header)
{
    if (!image || g_bytes_get_size(image) < sizeof *header)
        return false;
    file->bytes = g_bytes_get_data(image, &file->size);
    memcpy(header, file->bytes, sizeof *header);
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64;
}

static bool read_section(GBytes *image, size_t index, Section *section)
{
    Span file;
    Elf64_Ehdr header;
    *section = (Section){0};
    if (!read_header(image, &file, &header))
        return false;
    Span table = part_of(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    Span entry = part_of(table, index * sizeof(Elf64_Shdr), sizeof(Elf64_Shdr));
    if (!entry.bytes)
        return false;
    memcpy(&section->header, entry.bytes, entry.size);
    section->contents = part_of(file, section->header.sh_offset, section->header.sh_size);
    return true;
}

static bool find_section(GBytes *image, const char *name, Section *section)
{
    Span file;
    Elf64_Ehdr header;
    Section names;
    if (!read_header(image, &file, &header) || !read_section(image, header.e_shstrndx, &names))
        return false;
    for (size_t index = 0; read_section(image, index, section); index++)
        if (g_str_equal(string_at(names.contents, section->header.sh_name), name))
            return true;
    return false;
}

static const char *find_function(GBytes *image, const char *suffix)
{
    Section symbols;
    Section names;
    for (size_t index = 0; read_section(image, index, &symbols); index++) {
        if (symbols.header.sh_type != SHT_SYMTAB ||
            !read_section(image, symbols.header.sh_link, &names))
            continue;
        Elf64_Sym symbol;
        for (size_t at = 0; symbols.contents.size - at >= sizeof symbol; at += sizeof symbol) {
            memcpy(&symbol, symbols.contents.bytes + at, sizeof symbol);
            const char *name = string_at(names.contents, symbol.st_name);
            if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && g_str_has_suffix(name, suffix))
                return name;
        }
    }
    return NULL;
}

char *np_image_kernel_name(GBytes *image, uint64_t tiling_key)
{
    static const char *const halves[] = {"", "_mix_aic", "_mix_aiv"};
    const char *name = NULL;
    for (size_t i = 0; !name && i < G_N_ELEMENTS(halves); i++) {
        g_autofree char *suffix = g_strdup_printf("_%" PRIu64 "%s", tiling_key, halves[i]);
        name = find_function(image, suffix);
    }
    return g_strdup(name);
}

bool np_image_is_lccl(GBytes *image)
{
    Section section;
    return find_section(image, "Attr_Section_Lcal", &section);
}

bool np_image_has_simt(GBytes *image, const char *kernel)
{
    g_autofree char *name = g_strconcat(ATTRIBUTES_PREFIX, kernel, NULL);
    Section section;
    if (!find_section(image, name, &section))
        return false;
    const Span items = section.contents;
    for (size_t at = 0; at + ATTRIBUTE_HEAD_SIZE + sizeof(uint32_t) <= items.size;
         at += ATTRIBUTE_HEAD_SIZE + npuprof_u16(items.bytes, at + 2)) {
        uint32_t kind = npuprof_u32(items.bytes, at + ATTRIBUTE_HEAD_SIZE);
        if (npuprof_u16(items.bytes, at) == ATTRIBUTE_VECTOR_KIND)
            return kind == VECTOR_KIND_SIMT || kind == VECTOR_KIND_SIMD_AND_SIMT;
    }
    return false;
}

char *np_kernel_plain_name(const char *kernel)
{
    if (!g_str_has_prefix(kernel, "_Z") || !g_ascii_isdigit(kernel[2]))
        return g_strdup(kernel);
    char *identifier;
    guint64 length = g_ascii_strtoull(kernel + 2, &identifier, 10);
    return length && length <= strlen(identifier) ? g_strndup(identifier, length)
                                                  : g_strdup(kernel);
}
