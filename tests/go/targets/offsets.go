// Prints what a program's debugging information says of its types and constants, a line each:
// "runtime.g.goid 152", "runtime.g 392" for a size, "runtime._Gwaiting 4".
package main

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"log"
	"os"
)

func main() {
	file, err := elf.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	data, err := file.DWARF()
	if err != nil {
		log.Fatal(err)
	}
	var structure any
	for entries := data.Reader(); ; {
		entry, _ := entries.Next()
		if entry == nil {
			return
		}
		name := entry.Val(dwarf.AttrName)
		switch entry.Tag {
		case dwarf.TagStructType:
			structure = name
			fmt.Println(name, entry.Val(dwarf.AttrByteSize))
		case dwarf.TagMember:
			fmt.Printf("%v.%v %v\n", structure, name, entry.Val(dwarf.AttrDataMemberLoc))
		case dwarf.TagConstant:
			fmt.Println(name, entry.Val(dwarf.AttrConstValue))
		}
	}
}
