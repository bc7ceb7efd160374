#include "format/day.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

bool day_is_valid(const char *day)
{
    static const char form[] = "0000-00-00";
    static const long lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    for (size_t i = 0; i < sizeof form; i++)
        if (form[i] == '0' ? day[i] < '0' || day[i] > '9' : day[i] != form[i])
            return false;
    long year = strtol(day, NULL, 10);
    long month = strtol(day + strlen("0000-"), NULL, 10);
    long number = strtol(day + strlen("0000-00-"), NULL, 10);
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return year && month >= 1 && month <= 12 && number >= 1 &&
           number <= lengths[month - 1] + (month == 2 && is_leap);
}

const char *day_add_months(struct pool *pool, const char *day, int months)
{
    char *rest;
    long year = strtol(day, &rest, 10);
    long month = year * 12 + strtol(rest + (*rest == '-'), NULL, 10) - 1 + months;
    return text_format(pool, "%04ld-%02ld-01", month / 12, month % 12 + 1);
}

const char *day_today(struct pool *pool)
{
    char day[sizeof "0000-00-00"] = "";
    time_t now = time(NULL);
    strftime(day, sizeof day, "%Y-%m-%d", gmtime(&now));
    return text_copy(pool, day);
}
