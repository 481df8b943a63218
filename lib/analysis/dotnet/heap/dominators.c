/* Lengauer and Tarjan's algorithm, with path compression. */
#include "analysis/dotnet/heap/dominators.h"

#define LOOKAHEAD 32u /* edges */

/* A vertex is a reachable object's place in a depth-first walk. */
enum { NONE, ROOT };

typedef struct vertex {
    uint32_t semi;     /* its semidominator */
    uint32_t ancestor; /* at first its parent in the walk; compression moves it up */
    uint32_t best;     /* the vertex with the least `semi` on the way to `ancestor` */
    uint32_t bucket;   /* the first of the vertices that wait for this semidominator */
} vertex;

typedef struct reference {
    uint32_t from, to;
} reference;

typedef struct solver {
    const el_heap_graph *graph;
    uint32_t last;       /* vertex */
    uint32_t *vertex_of; /* by object */
    uint32_t *object_of;
    vertex *vertices;
    EL_ARRAY(reference) backward;     /* from a later vertex to an earlier one */
    uint32_t *first_source, *sources; /* the references to each vertex */
    uint32_t *dominators;             /* while a vertex is in a bucket, the next one there */
    uint32_t *path;
} solver;

static void *new_list(size_t last, size_t item_size) {
    return calloc(last + 2, item_size);
}

/* A large heap does not fit the caches, and a reference may lead anywhere in it. */
static void prefetch_targets(const solver *self, uint32_t object) {
    const el_heap_graph *graph = self->graph;
    uint32_t first = graph->first_edge[object];
    uint32_t count = EL_MIN(graph->first_edge[object + 1] - first, LOOKAHEAD);
    for (uint32_t i = first; i < first + count; i++) {
        __builtin_prefetch(&self->vertex_of[graph->edges[i]]);
        __builtin_prefetch(&graph->first_edge[graph->edges[i]]);
    }
}

static void enter(solver *self, uint32_t object, uint32_t parent) {
    uint32_t entered = ++self->last;
    self->vertex_of[object] = entered;
    self->object_of[entered] = object;
    self->vertices[entered] = (vertex){parent != NONE ? parent : entered, parent, entered};
    self->path[entered] = self->graph->first_edge[object];
    prefetch_targets(self, object);
}

/* A source that comes before its target in the walk is a candidate for its semidominator as it is.
 * Only the others are listed, and in a heap that is mostly a tree they are few.
 * `path` holds each vertex's next edge. False when out of memory. */
static bool walk(solver *self) {
    const el_heap_graph *graph = self->graph;
    enter(self, graph->count, NONE);
    for (uint32_t at = ROOT; at != NONE;) {
        if (self->path[at] == graph->first_edge[self->object_of[at] + 1]) {
            at = self->vertices[at].ancestor;
            continue;
        }
        uint32_t target = graph->edges[self->path[at]++];
        uint32_t to = self->vertex_of[target];
        if (to == NONE) {
            enter(self, target, at);
            at = self->last;
        } else if (at > to) {
            if (!EL_PUSH(&self->backward, (reference){at, to}))
                return false;
        } else {
            self->vertices[to].semi = EL_MIN(self->vertices[to].semi, at);
        }
    }
    return true;
}

static bool list_sources(solver *self) {
    const reference *all = self->backward.items;
    size_t count = self->backward.count;
    uint32_t *first = self->first_source;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&first[all[EL_MIN(i + LOOKAHEAD, count - 1)].to], 1);
        first[all[i].to]++;
    }
    for (uint32_t at = ROOT; at <= self->last + 1; at++)
        first[at] += first[at - 1];
    self->sources = new_list(count, sizeof *self->sources);
    for (size_t i = 0; self->sources && i < count; i++) {
        __builtin_prefetch(&first[all[EL_MIN(i + LOOKAHEAD, count - 1)].to], 1);
        __builtin_prefetch(&self->sources[first[all[EL_MIN(i + LOOKAHEAD / 2, count - 1)].to]], 1);
        self->sources[--first[all[i].to]] = all[i].from;
    }
    return self->sources;
}

/* Among `start` and its ancestors after `unlinked`, the vertex with the least semidominator. */
static uint32_t evaluate(solver *self, uint32_t start, uint32_t unlinked) {
    vertex *vertices = self->vertices;
    size_t depth = 0;
    for (uint32_t at = start; vertices[at].ancestor > unlinked; at = vertices[at].ancestor)
        self->path[depth++] = at;
    while (depth) {
        vertex *lower = &vertices[self->path[--depth]];
        const vertex *upper = &vertices[lower->ancestor];
        if (vertices[upper->best].semi < vertices[lower->best].semi)
            lower->best = upper->best;
        lower->ancestor = upper->ancestor;
    }
    return vertices[start].best;
}

/* Gives the vertices whose semidominator is `semi` their dominator, or a vertex with the same. */
static void empty_bucket(solver *self, uint32_t semi) {
    for (uint32_t at = self->vertices[semi].bucket, next; at != NONE; at = next) {
        next = self->dominators[at];
        uint32_t best = evaluate(self, at, semi);
        self->dominators[at] = self->vertices[best].semi < semi ? best : semi;
    }
}

static void find_dominators(solver *self) {
    vertex *vertices = self->vertices;
    for (uint32_t at = self->last; at > ROOT; at--) {
        empty_bucket(self, at);
        for (uint32_t i = self->first_source[at + 1]; i-- > self->first_source[at];) {
            if (i >= LOOKAHEAD) {
                __builtin_prefetch(&vertices[self->sources[i - LOOKAHEAD]]);
                __builtin_prefetch(&vertices[vertices[self->sources[i - LOOKAHEAD / 2]].ancestor]);
            }
            uint32_t semi = vertices[evaluate(self, self->sources[i], at)].semi;
            vertices[at].semi = EL_MIN(vertices[at].semi, semi);
        }
        self->dominators[at] = vertices[vertices[at].semi].bucket;
        vertices[vertices[at].semi].bucket = at;
    }
    empty_bucket(self, ROOT);
    for (uint32_t at = ROOT + 1; at <= self->last; at++)
        if (self->dominators[at] != vertices[at].semi)
            self->dominators[at] = self->dominators[self->dominators[at]];
}

typedef struct branch {
    uint32_t child, sibling;
} branch;

/* What is open of one type in a walk of the dominator tree. */
typedef struct nesting {
    uint32_t depth;
    el_uint128 bytes_before; /* that the walk had passed when it entered the outermost */
} nesting;

static void sum_by_type(const solver *self, branch *tree, nesting *types, int64_t *retained) {
    const el_heap_graph *graph = self->graph;
    for (uint32_t at = self->last; at > ROOT; at--) {
        tree[at].sibling = tree[self->dominators[at]].child;
        tree[self->dominators[at]].child = at;
    }
    el_uint128 bytes = 0;
    bool is_entering = true;
    for (uint32_t at = tree[ROOT].child; at > ROOT;) {
        uint32_t object = self->object_of[at];
        uint32_t type = graph->types[object];
        if (is_entering) {
            if (!types[type].depth++)
                types[type].bytes_before = bytes;
            bytes += (uint64_t)graph->sizes[object];
            if (tree[at].child != NONE) {
                at = tree[at].child;
                continue;
            }
        }
        if (!--types[type].depth)
            retained[type] =
                el_add(retained[type], el_clamp((el_int128)(bytes - types[type].bytes_before)));
        is_entering = tree[at].sibling != NONE;
        at = is_entering ? tree[at].sibling : self->dominators[at];
    }
}

static int64_t sum_unreachable(const solver *self, int64_t *retained) {
    const el_heap_graph *graph = self->graph;
    int64_t bytes = 0;
    for (uint32_t object = 0; object < graph->count; object++) {
        if (self->vertex_of[object] != NONE)
            continue;
        bytes = el_add(bytes, graph->sizes[object]);
        retained[graph->types[object]] =
            el_add(retained[graph->types[object]], graph->sizes[object]);
    }
    return bytes;
}

/* Lists are freed as early as they can be, as there may be hundreds of millions of objects. */
static bool solve(solver *self, int64_t *retained, int64_t *unreachable) {
    size_t last = (size_t)self->graph->count + 1;
    self->vertex_of = new_list(last, sizeof *self->vertex_of);
    self->object_of = new_list(last, sizeof *self->object_of);
    self->vertices = new_list(last, sizeof *self->vertices);
    self->path = new_list(last, sizeof *self->path);
    self->first_source = new_list(last, sizeof *self->first_source);
    if (!self->vertex_of || !self->object_of || !self->vertices || !self->path ||
        !self->first_source)
        return false;
    bool is_listed = walk(self) && list_sources(self);
    free(self->backward.items);
    if (!is_listed)
        return false;
    *unreachable = sum_unreachable(self, retained);
    free(self->vertex_of);
    self->vertex_of = NULL;
    self->dominators = new_list(self->last, sizeof *self->dominators);
    if (self->dominators)
        find_dominators(self);
    return self->dominators;
}

etwl_status el_heap_retain(const el_heap_graph *graph, size_t type_count, int64_t *retained,
                           int64_t *unreachable, etwl_error *error) {
    solver self = {graph};
    bool is_solved = solve(&self, retained, unreachable);
    free(self.vertex_of);
    free(self.vertices);
    free(self.first_source);
    free(self.sources);
    free(self.path);
    branch *tree = is_solved ? new_list(self.last, sizeof *tree) : NULL;
    nesting *types = tree ? new_list(type_count, sizeof *types) : NULL;
    bool is_summed = types;
    if (is_summed)
        sum_by_type(&self, tree, types, retained);
    free(types);
    free(tree);
    free(self.object_of);
    free(self.dominators);
    return is_summed ? ETWL_OK : el_fail_memory(error);
}
