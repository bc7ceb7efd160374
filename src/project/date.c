#include "project/date.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

bool date_is_valid(const char *day)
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
