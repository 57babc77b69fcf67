package main

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"
)

// confirm asks at the terminal, and takes anything but a yes for a no.
func confirm(question string) bool {
	fmt.Print(question + " [y/N] ")
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil {
		fmt.Println()
	}
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
