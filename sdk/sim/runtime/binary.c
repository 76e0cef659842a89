/* Kernel binaries: ELF files whose text section is an array of npuprof_sim_kernel. */
#include "runtime.h"

#include <elf.h>
#include <inttypes.h>

enum {
    MACHINE_AI_CORE = 0x1029
};
enum {
    SECTION_TEXT = 1,
    SECTION_SYMBOLS,
    SECTION_STRINGS,
    SECTION_COUNT
};

typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
} Headers;

typedef struct SimBinary {
    GPtrArray *allocations;
    size_t count;
    SimFunction functions[];
} SimBinary;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *functions_by_stub;

__attribute__((constructor)) static void create_table(void)
{
    functions_by_stub = g_hash_table_new(NULL, NULL);
}

static uint32_t add_string(GString *strings, const char *text)
{
    uint32_t offset = strings->len;
    g_string_append_len(strings, text, strlen(text) + 1);
    return offset;
}

static Headers lay_out(size_t count, GString *strings)
{
    size_t text_size = count * sizeof(npuprof_sim_kernel);
    size_t symbols_size = (count + 1) * sizeof(Elf64_Sym);
    Headers headers = {{
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = MACHINE_AI_CORE,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(Headers, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = SECTION_STRINGS,
    }};
    headers.sections[SECTION_TEXT] =
        (Elf64_Shdr){add_string(strings, ".text"), SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR,
                     .sh_offset = sizeof headers, .sh_size = text_size};
    headers.sections[SECTION_SYMBOLS] = (Elf64_Shdr){add_string(strings, ".symtab"),
                                                     SHT_SYMTAB,
                                                     .sh_offset = sizeof headers + text_size,
                                                     .sh_size = symbols_size,
                                                     .sh_link = SECTION_STRINGS,
                                                     .sh_info = 1,
                                                     .sh_entsize = sizeof(Elf64_Sym)};
    headers.sections[SECTION_STRINGS] =
        (Elf64_Shdr){add_string(strings, ".strtab"), SHT_STRTAB,
                     .sh_offset = sizeof headers + text_size + symbols_size};
    headers.sections[SECTION_STRINGS].sh_size = strings->len;
    return headers;
}

void *npuprof_sim_binary_new(const npuprof_sim_kernel *kernels, size_t count, size_t *size)
{
    g_autoptr(GString) strings = g_string_new_len("", 1);
    g_autofree Elf64_Sym *symbols = g_new0(Elf64_Sym, count + 1);
    for (size_t i = 0; i < count; i++)
        symbols[i + 1] = (Elf64_Sym){add_string(strings, kernels[i].name),
                                     ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), .st_shndx = SECTION_TEXT,
                                     .st_value = i * sizeof *kernels, .st_size = sizeof *kernels};
    Headers headers = lay_out(count, strings);

    GByteArray *image = g_byte_array_new();
    g_byte_array_append(image, (const void *)&headers, sizeof headers);
    g_byte_array_append(image, (const void *)kernels, count * sizeof *kernels);
    g_byte_array_append(image, (const void *)symbols, (count + 1) * sizeof *symbols);
    g_byte_array_append(image, (const void *)strings->str, strings->len);
    *size = image->len;
    return g_byte_array_free(image, false);
}

static rtError_t register_binary(const rtDevBinary_t *image, void **handle)
{
    Headers headers;
    if (!image || !image->data || image->length < sizeof headers)
        return ACL_ERROR_RT_PARAM_INVALID;
    memcpy(&headers, image->data, sizeof headers);
    const Elf64_Shdr *text = &headers.sections[SECTION_TEXT];
    if (memcmp(headers.header.e_ident, ELFMAG, SELFMAG) != 0 ||
        headers.header.e_shnum != SECTION_COUNT || text->sh_offset != sizeof headers ||
        text->sh_size > image->length - sizeof headers)
        return ACL_ERROR_RT_PARAM_INVALID;

    size_t count = text->sh_size / sizeof(npuprof_sim_kernel);
    SimBinary *binary = *handle = g_malloc(sizeof *binary + count * sizeof(SimFunction));
    *binary = (SimBinary){g_ptr_array_new_with_free_func(g_free), count};
    SIM_HOLD(&mutex);
    for (size_t i = 0; i < count; i++) {
        SimFunction *function = &binary->functions[i];
        const char *bytes = (const char *)image->data + sizeof headers;
        memcpy(&function->kernel, bytes + i * sizeof function->kernel, sizeof function->kernel);
        function->binary = binary;
        g_hash_table_insert(functions_by_stub, function, function);
    }
    return RT_ERROR_NONE;
}

rtError_t rtDevBinaryRegister(const rtDevBinary_t *binary, void **handle)
{
    return register_binary(binary, handle);
}

rtError_t rtRegisterAllKernel(const rtDevBinary_t *binary, void **handle)
{
    return register_binary(binary, handle);
}

static gboolean belongs_to(void *stub SIM_UNUSED, void *function, void *binary)
{
    return ((SimFunction *)function)->binary == binary;
}

rtError_t rtDevBinaryUnRegister(void *handle)
{
    SimBinary *binary = handle;
    if (!binary)
        return ACL_ERROR_RT_PARAM_INVALID;
    SIM_HOLD(&mutex);
    g_hash_table_foreach_remove(functions_by_stub, belongs_to, binary);
    g_ptr_array_unref(binary->allocations);
    g_free(binary);
    return RT_ERROR_NONE;
}

SimFunction *sim_function_named(void *binary_handle, const char *name)
{
    SimBinary *binary = binary_handle;
    for (size_t i = 0; binary && name && i < binary->count; i++)
        if (strcmp(binary->functions[i].kernel.name, name) == 0)
            return &binary->functions[i];
    return NULL;
}

SimFunction *sim_function_with_key(void *binary_handle, uint64_t tiling_key)
{
    SimBinary *binary = binary_handle;
    char plain[32], mixed[48];
    g_snprintf(plain, sizeof plain, "_%" PRIu64, tiling_key);
    g_snprintf(mixed, sizeof mixed, "%s_mix_aic", plain);
    for (size_t i = 0; binary && i < binary->count; i++) {
        const char *name = binary->functions[i].kernel.name;
        if (g_str_has_suffix(name, plain) || g_str_has_suffix(name, mixed))
            return &binary->functions[i];
    }
    return NULL;
}

SimFunction *sim_function_of_stub(const void *stub)
{
    SIM_HOLD(&mutex);
    return g_hash_table_lookup(functions_by_stub, stub);
}

void *sim_function_allocate(SimFunction *function, size_t size)
{
    SIM_HOLD(&mutex);
    void *memory = g_malloc0(size);
    g_ptr_array_add(function->binary->allocations, memory);
    return memory;
}

static rtError_t register_stub(void *handle, const void *stub, const char *name)
{
    SimFunction *function = sim_function_named(handle, name);
    if (!function)
        return ACL_ERROR_RT_PARAM_INVALID;
    SIM_HOLD(&mutex);
    g_hash_table_insert(functions_by_stub, (void *)stub, function);
    return RT_ERROR_NONE;
}

rtError_t rtFunctionRegister(void *handle, const void *stub, const char *stub_name,
                             const void *kernel_name, uint32_t mode SIM_UNUSED)
{
    return register_stub(handle, stub, kernel_name ? kernel_name : stub_name);
}

rtError_t rtRegisterFuncSymbol(void *handle, const void *symbol, const char *name,
                               void *reserved SIM_UNUSED)
{
    return register_stub(handle, symbol, name);
}

rtError_t rtKernelGetAddrAndPrefCnt(void *handle, uint64_t tiling_key, const void *stub,
                                    uint32_t by_handle, void **address, uint32_t *prefetch_count)
{
    SimFunction *function =
        by_handle ? sim_function_with_key(handle, tiling_key) : sim_function_of_stub(stub);
    if (!function)
        return ACL_ERROR_RT_PARAM_INVALID;
    *address = &function->kernel;
    *prefetch_count = 0;
    return RT_ERROR_NONE;
}

rtError_t rtsFuncGetName(void *function, uint32_t room, char *name)
{
    const SimFunction *found = sim_function_of_stub(function);
    return found && g_strlcpy(name, found->kernel.name, room) < room ? RT_ERROR_NONE
                                                                     : ACL_ERROR_RT_PARAM_INVALID;
}

rtError_t rtsFuncGetAddr(void *function, void **cube, void **vector)
{
    SimFunction *found = sim_function_of_stub(function);
    if (!found)
        return ACL_ERROR_RT_PARAM_INVALID;
    *cube = found->kernel.kind == NPUPROF_SIM_VECTOR ? NULL : &found->kernel;
    *vector = found->kernel.kind == NPUPROF_SIM_CUBE ? NULL : &found->kernel;
    return RT_ERROR_NONE;
}
