package main

type setupCommands struct{}
