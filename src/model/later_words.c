#include "model/later_words.h"

#include <ctype.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "base/text.h"

#define WORD_SIZE 24

/* A word never changes once its number is out, so reading one takes no lock. */
static char words[LATER_WORDS_MAX][WORD_SIZE];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The words of the tables go to terminals unescaped, so these must be as harmless. */
static bool is_plain(const char *word)
{
    size_t length = 0;
    while (word[length] && isascii(word[length]) &&
           (isalnum((unsigned char)word[length]) || strchr(" ./_-", word[length])))
        length++;
    return !word[length] && length > 0 && length < WORD_SIZE;
}

uint8_t later_word_number(const char *word)
{
    if (!is_plain(word))
        return 0;
    pthread_mutex_lock(&lock);
    size_t slot = 0;
    while (slot < LATER_WORDS_MAX && *words[slot] && strcmp(words[slot], word) != 0)
        slot++;
    if (slot < LATER_WORDS_MAX && !*words[slot])
        text_store(words[slot], WORD_SIZE, word);
    pthread_mutex_unlock(&lock);
    return slot < LATER_WORDS_MAX ? (uint8_t)(slot + 1) : 0;
}

const char *later_word(uint8_t number)
{
    return words[number - 1];
}
