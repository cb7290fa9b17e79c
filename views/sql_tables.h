/* The registry's reports as the tables of SQL, and what the help says about them. */
#ifndef KERNAV_VIEWS_SQL_TABLES_H
#define KERNAV_VIEWS_SQL_TABLES_H

#include "sql/sql.h"

/* A report is named after its command, and else after its view, with _ between the words: kernels, ops_tree. */
sql_report_list sql_reports(struct arena *arena);

struct sql_topic {
    const char *term;
    const char *meaning;
};

typedef VECTOR(struct sql_topic) sql_topic_list;

/* The tables' names, and what else a query can use. */
sql_topic_list sql_topics(struct arena *arena);

struct sql_example {
    const char *question;
    const char *query;
};

enum { SQL_EXAMPLE_COUNT = 5 };
extern const struct sql_example sql_examples[SQL_EXAMPLE_COUNT];

/* Adds the topics and the examples to a page of the viewer. */
void sql_add_help(struct report *report);

#endif
