// A Go program with one goroutine that computes.
package main

import "fmt"

var sum uint64

//go:noinline
func step() {
	for i := 0; i < 1000; i++ {
		sum += uint64(i)
	}
}

//go:noinline
func compute() {
	for {
		step()
	}
}

func main() {
	go compute()
	fmt.Println("ready")
	fmt.Scanln()
}
