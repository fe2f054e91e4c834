/* A circular intrusive list. A head is a node of its own. */
#ifndef PRONG_VM_BASE_LIST_H
#define PRONG_VM_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct list_node {
    struct list_node *previous;
    struct list_node *next;
};

#define LIST_OWNER(node, type, member) ((type *)((char *)(node)-offsetof(type, member)))
#define LIST_EACH(head, node) for (struct list_node * (node) = (head)->next; (node) != (head); (node) = (node)->next)

static inline void list_initialize(struct list_node *node)
{
    node->previous = node;
    node->next = node;
}

static inline bool list_is_empty(const struct list_node *head)
{
    return head->next == head;
}

static inline void list_append(struct list_node *head, struct list_node *node)
{
    node->previous = head->previous;
    node->next = head;
    head->previous->next = node;
    head->previous = node;
}

/* Harmless on a node that is in no list. Removing a head leaves its members linked to each other only. */
static inline void list_remove(struct list_node *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    list_initialize(node);
}

#endif
