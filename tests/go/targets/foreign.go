// More roles for scene.go, in C.
package main

/*
#include <unistd.h>

static volatile unsigned long total;

__attribute__((noinline)) static void c_inner(void)
{
	for (int i = 0; i < 1000000; i++)
		total += i;
}

__attribute__((noinline)) static void c_crunch(void)
{
	c_inner();
	total++;
}

__attribute__((noinline)) static void c_sleep(void)
{
	for (;;)
		sleep(3600);
}
*/
import "C"

//go:noinline
func crunchInC() { C.c_crunch() }

//go:noinline
func sleepInC() { C.c_sleep() }

func init() {
	roles["c-crunch"] = forever(crunchInC)
	roles["c-sleep"] = sleepInC
}
